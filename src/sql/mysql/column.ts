import { type Column, type ColumnBounds, notInteger, tableOf, toLike } from '../column.js'
import type { Session } from '../session.js'

const BITS: Record<string, bigint> = { tinyint: 8n, smallint: 16n, mediumint: 24n, int: 32n, bigint: 64n }

export async function readMysqlColumn(
  connection: Session,
  column: Column,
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
  const created = (await connection.query(`SHOW CREATE TABLE ${tableOf(column)}`)).rows[0]?.['Create Table']
  if (typeof created !== 'string') throw notInteger(column, 'is in a view, which hides its AUTO_INCREMENT')
  return {
    next: BigInt(/^\)[^']*? AUTO_INCREMENT=(\d+)/m.exec(created)?.[1] ?? 1),
    ceiling: 2n ** (String(rows[0].type).includes('unsigned') ? bits : bits - 1n) - 1n,
  }
}

export async function findMysqlColumns(
  connection: Session,
  { schema, table, name }: Column,
): Promise<Column[]> {
  const { rows } = await connection.query(
    `SELECT table_schema AS owner, table_name AS name FROM information_schema.columns
     WHERE table_schema ${schema === undefined ? '= DATABASE()' : "LIKE ? ESCAPE '!'"}
       AND table_name LIKE ? ESCAPE '!' AND column_name = ? ORDER BY 1, 2`,
    [...(schema === undefined ? [] : [toLike(schema)]), toLike(table), name],
  )
  return rows.map((row) => ({ schema: schema && String(row.owner), table: String(row.name), name }))
}
