import { quoted } from '../../base/errors.js'
import { largest } from '../../base/input/integer.js'
import { type Column, type ColumnBounds, notInteger, tableOf } from '../column.js'
import type { Connection } from '../connection.js'
import { quoteName } from '../session.js'

/** MAX() on a column with no index reads the whole table. */
const SCAN_TIMEOUT_MS = 120_000

export async function readBounds(connection: Connection, column: Column): Promise<ColumnBounds | undefined> {
  const bounds = await connection.dialect.readColumn(connection, column)
  if (!bounds) return undefined
  const sql = `SELECT MAX(${quoteName(column.name)}) AS highest FROM ${tableOf(column)}`
  const highest = String((await connection.query(sql, [], SCAN_TIMEOUT_MS)).rows[0]?.highest ?? 0)
  if (!/^-?\d+$/.test(highest)) throw notInteger(column, `holds ${quoted(highest)}`)
  return { ...bounds, next: largest(bounds.next, BigInt(highest) + 1n) }
}
