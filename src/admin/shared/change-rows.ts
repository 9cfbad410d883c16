import { inBatches } from '../../base/batches.js'
import { sleep, systemClock } from '../../base/clock.js'
import { IdgenError, LockTimeout } from '../../base/errors.js'
import { unknownBusiness } from '../../base/input/business-name.js'
import { largest, smallest } from '../../base/input/integer.js'
import { RowLocked } from '../../row/refusals.js'
import { type Changes, type SequenceRow, withCounter } from '../../row/row.js'
import { remainingOf } from '../../row/share.js'
import type { Connection } from '../../sql/connection.js'
import { compareAndSet, compareAndSetAll, type RowChange } from '../../sql/tables/sequence-writes.js'
import { readRow } from '../../sql/tables/sequence.js'
import type { Member } from './members.js'

/** What to change in a row, if anything. It sees the very row that its changes replace. */
type Decide = (row: SequenceRow) => Changes | undefined

const EXACT_ATTEMPTS = 20
const MAX_ATTEMPTS = 1000
/** Few enough that a claim does not wait long for a batch's locks. */
export const ROWS_A_COMMIT = 100

/**
 * Changes a row while claims go on. Claims that never pause would win every race, so after some tries the change
 * is decided for a counter that is a little ahead of them. What they have not reached by then is a gap.
 */
export async function changeRow(connection: Connection, name: string, decide: Decide): Promise<SequenceRow> {
  let [lead, previous]: [bigint, SequenceRow?] = [0n]
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const row = await readRow(connection, name)
    if (!row) throw unknownBusiness(name)
    if (previous && attempt >= EXACT_ATTEMPTS) lead = largest(lead, 2n * (row.claimed - previous.claimed))
    previous = row
    // What is left of a serial's new period says nothing of the old one, where its counter still is.
    const room = row.storedValue < row.value ? 0n : remainingOf(row) / 10n
    const change = changeFor(row, decide, smallest(lead, room))
    if (!change) return row
    const isMade = await compareAndSet(connection, change).catch((error: unknown) =>
      Promise.reject(error instanceof LockTimeout ? new RowLocked(name, connection.label, error) : error),
    )
    if (isMade) return { ...row, ...change.changes }
    await sleep(systemClock, systemClock.random() * 5, { keepAlive: true })
  }
  throw new IdgenError('BUSY', `${name} is being claimed too fast for a change to get in.`, 'Try again.')
}

/** The same for many rows that have been read. A commit for each of a thousand would take seconds. */
export async function changeRows(connection: Connection, rows: SequenceRow[], decide: Decide): Promise<void> {
  const changes = rows.flatMap((row) => changeFor(row, decide, 0n) ?? [])
  for (const batch of inBatches(changes, ROWS_A_COMMIT)) {
    for (const { row } of await compareAndSetAll(connection, batch))
      await changeRow(connection, row.name, decide)
  }
}

function changeFor(row: SequenceRow, decide: Decide, lead: bigint): RowChange | undefined {
  const upTo = row.storedValue + lead * BigInt(row.stride)
  const changes = decide(withCounter(row, upTo))
  return changes && { row, upTo, changes: { value: upTo, ...changes, revision: row.revision + 1n } }
}

export async function setRetired(members: Member[], name: string, retired: boolean): Promise<void> {
  for (const { connection } of members)
    await changeRow(connection, name, (row) => (row.retired === retired ? undefined : { retired }))
}
