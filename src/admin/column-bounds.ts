import { type Connection, quoteName } from '../database/database.js'
import { IdgenError, quoted } from '../errors.js'
import { NUMERIC_FORMAT } from '../format/format.js'
import { largest, MAX_NUMBER, smallest } from '../input/integer.js'
import type { Member } from './members.js'

export interface ColumnBounds {
  /** The first number that the table cannot have used. */
  next: bigint
  /** The most that the column's type holds. */
  ceiling: bigint
}

interface Column {
  schema: string | undefined
  table: string
  name: string
}

const BITS: Record<string, bigint> = { tinyint: 8n, smallint: 16n, mediumint: 24n, int: 32n, bigint: 64n }
/** MAX() on a column with no index reads the whole table. */
const SCAN_TIMEOUT_MS = 120_000

/** Reads `[DATABASE.]TABLE.COLUMN` on every member that has it. */
export async function readColumnBounds(
  members: Member[],
  text: string,
  format: string,
): Promise<ColumnBounds> {
  const column = parseColumn(text, format)
  const results = await Promise.all(members.map(({ connection }) => readBounds(connection, column)))
  const found = results.filter((bounds) => bounds !== undefined)
  if (found.length === 0) {
    throw new IdgenError('INVALID_INPUT', `There is no column ${quoted(text)}, or this user may not read it.`)
  }
  return {
    next: largest(1n, ...found.map((bounds) => bounds.next)),
    ceiling: smallest(MAX_NUMBER, ...found.map((bounds) => bounds.ceiling)),
  }
}

export function parseColumn(text: string, format: string): Column {
  if (format !== NUMERIC_FORMAT) {
    throw new IdgenError(
      'INVALID_INPUT',
      '--above is for numeric businesses, whose IDs are the numbers themselves.',
      'Use --numeric, or give the number with --start or --to.',
    )
  }
  const parts = String(text)
    .split('.')
    .map((part) => part.trim().replace(/^([`"])(.*)\1$/, '$2'))
  const [name, table, schema] = parts.toReversed()
  if (name && table && parts.length <= 3 && schema !== '') return { schema, table, name }
  throw new IdgenError('INVALID_INPUT', `--above takes TABLE.COLUMN, such as orders.id, not ${quoted(text)}.`)
}

async function readBounds(connection: Connection, column: Column): Promise<ColumnBounds | undefined> {
  const table = [column.schema, column.table]
    .filter((part) => part !== undefined)
    .map(quoteName)
    .join('.')
  const bounds = await (connection.dialect === 'mysql'
    ? mysqlBounds(connection, column, table)
    : sqliteBounds(connection, column))
  if (!bounds) return undefined
  const sql = `SELECT MAX(${quoteName(column.name)}) AS highest FROM ${table}`
  const highest = String((await connection.query(sql, [], SCAN_TIMEOUT_MS)).rows[0]?.highest ?? 0)
  if (!/^-?\d+$/.test(highest)) throw notInteger(column, `holds ${quoted(highest)}`)
  return { ...bounds, next: largest(bounds.next, BigInt(highest) + 1n) }
}

async function mysqlBounds(
  connection: Connection,
  column: Column,
  table: string,
): Promise<ColumnBounds | undefined> {
  const { rows } = await connection.query(
    `SELECT data_type AS kind, column_type AS type FROM information_schema.columns
     WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ? AND column_name = ?`,
    [column.schema ?? null, column.table, column.name],
  )
  if (!rows[0]) return undefined
  const bits = BITS[String(rows[0].kind)]
  if (!bits) throw notInteger(column, `is ${rows[0].type}`)
  // MySQL 8 caches information_schema's AUTO_INCREMENT for a day; SHOW CREATE TABLE gives the real one.
  const created = (await connection.query(`SHOW CREATE TABLE ${table}`)).rows[0]?.['Create Table']
  if (typeof created !== 'string') throw notInteger(column, 'is in a view, which hides its AUTO_INCREMENT')
  return {
    next: BigInt(/^\)[^']*? AUTO_INCREMENT=(\d+)/m.exec(created)?.[1] ?? 1),
    ceiling: 2n ** (String(rows[0].type).includes('unsigned') ? bits : bits - 1n) - 1n,
  }
}

async function sqliteBounds(connection: Connection, column: Column): Promise<ColumnBounds | undefined> {
  const { rows } = await connection.query(
    `SELECT type, (SELECT COUNT(*) FROM sqlite_schema WHERE name = 'sqlite_sequence') AS counts
     FROM pragma_table_info(?) WHERE name = ? COLLATE NOCASE`,
    [column.table, column.name],
  )
  if (!rows[0]) return undefined
  if (!/int/i.test(String(rows[0].type))) throw notInteger(column, `is ${rows[0].type || 'untyped'}`)
  const sql = 'SELECT seq FROM sqlite_sequence WHERE name = ? COLLATE NOCASE'
  const last = rows[0].counts ? (await connection.query(sql, [column.table])).rows[0]?.seq : 0
  return { next: BigInt(last ?? 0) + 1n, ceiling: MAX_NUMBER }
}

function notInteger({ table, name }: Column, problem: string): IdgenError {
  return new IdgenError(
    'INVALID_INPUT',
    `--above needs a table's integer column, but ${table}.${name} ${problem}.`,
    'Give the number yourself with --start or --to.',
  )
}
