import { inBatches } from '../../base/batches.js'
import { largest, MAX_NUMBER, smallest } from '../../base/input/integer.js'
import { resumePoint } from '../../row/halt.js'
import { valueAfterJump } from '../../row/jump.js'
import type { Changes, SequenceRow } from '../../row/row.js'
import { kyselyOn } from '../../sql/kysely.js'
import type { Param, Sql } from '../../sql/session.js'
import { insertRow, type NewRow } from '../../sql/tables/registration.js'
import { readRow } from '../../sql/tables/sequence.js'
import { changeRow, ROWS_A_COMMIT } from './change-rows.js'
import type { Member } from './members.js'
import { isUsed, type Rows, settingsOf } from './rows.js'

// Giving each member of a set its share of a business. `members` is always the whole store, in order of share.

/** Gives each row to each member that lacks its business. */
export async function spread(members: Member[], rows: NewRow[]): Promise<void> {
  for (const [share, { connection }] of members.entries()) {
    const db = kyselyOn(connection)
    for (const batch of inBatches(rows, ROWS_A_COMMIT)) {
      const inserts = batch.map((row): Sql => {
        const { sql, parameters } = insertRow(db, connection, row, {
          stride: members.length,
          share,
        }).compile()
        return [sql, parameters as Param[]]
      })
      await connection.transact([...connection.fingerprint.prelude, ...inserts])
    }
  }
}

/** Finishes what an interrupted command, or a restore of one member, left undone. */
export async function completeShares(members: Member[], rows: Rows): Promise<void> {
  if (members.length > 1) await spread(members, [await narrow(members, rows)])
}

/**
 * Cuts each row that still owns every number down to its share, and gives the row to `spread` afterwards. That
 * starts above the counters at those commits, so what was given out before stays with its owner.
 */
export async function narrow(members: Member[], rows: Rows): Promise<NewRow> {
  const stride = members.length
  if (rows.length === stride && rows.every((row) => row.stride === stride)) return settingsOf(rows[0])
  const { name } = rows[0]
  const shares = rows.filter((row) => row.stride > 1)
  const hasOverlapped = shares.length > 0 && shares.length < rows.length
  // A member that lags behind shares in use may have been restored, and forgotten what it issued.
  const mayBeRestored = hasOverlapped || shares.some(isUsed)
  let value = largest(
    ...rows.map((row) => (mayBeRestored ? resumePoint(row).next - 1n : valueAfterJump(row))),
  )
  // First, because narrowing removes the evidence that a repeat of the command would go by.
  if (hasOverlapped) value = await raiseShares(members, name, value)
  value = await changeEach(members, name, value, (row, highest, share) =>
    row.stride === stride ? undefined : { stride, share, value: highest },
  )
  // Again, for what was claimed meanwhile.
  if (hasOverlapped) value = await raiseShares(members, name, value)
  return { ...settingsOf(rows[0]), value, haltMark: largest(...rows.map((row) => row.haltMark)) }
}

/** A member that was restored to before the set may have issued the others' numbers, so they move past them. */
function raiseShares(members: Member[], name: string, value: bigint): Promise<bigint> {
  return changeEach(members, name, value, (row, highest) =>
    row.stride > 1 ? { value: highest, floor: smallest(highest + 1n, MAX_NUMBER) } : undefined,
  )
}

/** Changes each row in turn. `decide` is given the highest counter so far, and so is the caller. */
async function changeEach(
  members: Member[],
  name: string,
  highest: bigint,
  decide: (row: SequenceRow, highest: bigint, share: number) => Changes | undefined,
): Promise<bigint> {
  for (const [share, { connection }] of members.entries()) {
    if (!(await readRow(connection, name))) continue
    const changed = await changeRow(connection, name, (row) =>
      decide(row, largest(highest, row.value), share),
    )
    highest = largest(highest, changed.value)
  }
  return highest
}
