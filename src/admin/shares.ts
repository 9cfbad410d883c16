import type { Param } from '../database/database.js'
import { largest, MAX_NUMBER, smallest } from '../input/integer.js'
import { resumePoint } from '../store/rewind-guard.js'
import { type Changes, definitionOf, readRow, type SequenceRow, toColumns } from '../store/sequence-row.js'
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
  const isComplete = rows.length === stride && rows.every((row) => row.stride === stride)
  if (stride === 1 || isComplete) return rows[0]
  const narrowed = rows.filter((row) => row.stride > 1)
  // A member that lags behind a share in use may have been restored from an old backup. It has then
  // forgotten what it issued, and may since have issued the others' numbers.
  const mixed = narrowed.length > 0 && narrowed.length < rows.length
  const suspect = mixed || narrowed.some(isUsed)
  let value = largest(...rows.map((row) => (suspect ? resumePoint(row).next - 1n : row.value)))
  const change = async (decide: (row: SequenceRow, share: number) => Changes | undefined): Promise<void> => {
    for (const [share, { connection }] of members.entries()) {
      if (!(await readRow(connection, name))) continue
      value = largest(value, (await changeRow(connection, name, (row) => decide(row, share))).value)
    }
  }
  const raise = (row: SequenceRow): Changes | undefined => {
    const raised = largest(value, row.value)
    return mixed && row.stride > 1 ? { value: raised, floor: smallest(raised + 1n, MAX_NUMBER) } : undefined
  }
  // Before, as narrowing removes the evidence that a repeat would go by; after, for what was claimed meanwhile.
  await change(raise)
  await change((row, share) =>
    row.stride !== stride ? { stride, share, value: largest(value, row.value) } : undefined,
  )
  await change(raise)
  return { ...rows[0], value, haltMark: largest(...rows.map((row) => row.haltMark)) }
}
