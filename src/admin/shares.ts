import type { Param } from '../database/database.js'
import { largest } from '../input/integer.js'
import { halted } from '../store/rewind-guard.js'
import { definitionOf, readRow, toColumns } from '../store/sequence-row.js'
import type { Described } from './business-settings.js'
import { footprintOf } from './collision.js'
import { type Member, shareOf } from './members.js'
import { changeRow, type Rows } from './rows.js'

export type NewRow = Described & { value: bigint; floor: bigint }

export function insertColumns(
  row: NewRow,
  stride: number,
  share: number,
): { columns: string[]; params: Param[] } {
  const { value, floor, description } = row
  return toColumns({
    ...definitionOf(row),
    value,
    floor,
    description,
    footprint: footprintOf(row),
    stride,
    share,
  })
}

export async function insertRow(member: Member, members: Member[], row: NewRow): Promise<void> {
  const { columns, params } = insertColumns(row, members.length, shareOf(member))
  const sql = `INSERT INTO idgen_sequence (${columns.join(', ')}) VALUES (${params.map(() => '?').join(', ')})`
  await member.connection.query(sql, params)
}

/**
 * Gives every member its share of a business that some of them have. A row that still owns every number is
 * narrowed first, and only then do the others start, above its value: what it gave out before stays its own.
 */
export async function completeShares(members: Member[], rows: Rows): Promise<void> {
  const { name } = rows[0]
  const stride = members.length
  if (rows.length === stride && rows.every((row) => row.stride === stride)) return
  let value = largest(...rows.map((row) => row.value))
  const missing: Member[] = []
  for (const member of members) {
    if (!(await readRow(member.connection, name))) {
      missing.push(member)
      continue
    }
    const narrowed = await changeRow(member.connection, name, (row) => {
      if (row.haltMark > 0n) throw halted(row, member.label)
      return row.stride === stride
        ? undefined
        : { stride, share: shareOf(member), value: largest(value, row.value) }
    })
    value = largest(value, narrowed.value)
  }
  for (const member of missing) await insertRow(member, members, { ...rows[0], value })
}
