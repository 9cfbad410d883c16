import type { Param } from '../database/database.js'
import { largest } from '../input/integer.js'
import { resumePoint } from '../store/rewind-guard.js'
import { definitionOf, readRow, type SequenceRow, toColumns } from '../store/sequence-row.js'
import type { Described } from './business-settings.js'
import { footprintOf } from './collision.js'
import type { Member } from './members.js'
import { changeRow, isUsed, type Rows } from './rows.js'

export type NewRow = Described & Pick<SequenceRow, 'value' | 'floor' | 'haltMark'>

export function insertColumns(
  row: NewRow,
  stride: number,
  share: number,
): { columns: string[]; params: Param[] } {
  const { value, floor, haltMark, description } = row
  const footprint = footprintOf(row)
  return toColumns({ ...definitionOf(row), value, floor, haltMark, description, footprint, stride, share })
}

/** Gives `row` to each member that lacks its business. `members` is the whole store, in order of share. */
export async function spread(members: Member[], row: NewRow): Promise<void> {
  for (const [share, { connection }] of members.entries()) {
    if (await readRow(connection, row.name)) continue
    const { columns, params } = insertColumns(row, members.length, share)
    const sql = `INSERT INTO idgen_sequence (${columns.join(', ')}) VALUES (${params.map(() => '?').join(', ')})`
    await connection.query(sql, params)
  }
}

/**
 * Cuts a row that still owns every number down to its share, and gives the row to `spread` afterwards: it
 * starts above the value at that commit, so what was given out before stays with its owner.
 */
export async function narrow(members: Member[], rows: Rows): Promise<NewRow> {
  const { name } = rows[0]
  const stride = members.length
  // If a share is in use already, a member that lags behind it may have been restored from an old backup,
  // and has forgotten what it issued.
  const safeValue = (row: SequenceRow): bigint =>
    row.stride > 1 && isUsed(row) ? resumePoint(row).next - 1n : row.value
  let value = largest(...rows.map(safeValue))
  for (const [share, { connection }] of members.entries()) {
    const found = await readRow(connection, name)
    if (!found || found.row.stride === stride || stride === 1) continue
    const narrowed = await changeRow(connection, name, (row) => ({
      stride,
      share,
      value: largest(value, row.value),
    }))
    value = narrowed.value
  }
  return { ...rows[0], value, haltMark: largest(...rows.map((row) => row.haltMark)) }
}
