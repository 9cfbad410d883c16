import { IdgenError, invalidOption } from '../../base/errors.js'
import { toBusinessName } from '../../base/input/business-name.js'
import { largest, smallest } from '../../base/input/integer.js'
import type { RegisterSettings } from '../../config/options/business.js'
import { NO_HALT } from '../../row/halt.js'
import { periodAt, toCounter } from '../../row/period.js'
import { restored } from '../../row/refusals.js'
import type { ColumnBounds } from '../../sql/column.js'
import type { NewRow } from '../../sql/tables/registration.js'
import { readSequence, readStoreHalt } from '../../sql/tables/sequence.js'
import { applySettings, defaultsFor, startOf, stepsUnder } from './business-settings.js'
import { parseColumns } from './column-bounds.js'
import { doubtAboutKey, withKey } from './keys.js'
import type { Member } from './members.js'
import type { Rows } from './rows.js'

/** Checks the settings, and gives the row that they ask for. Its `value` is yet to be placed in a period. */
export function toNewRow(settings: RegisterSettings): NewRow {
  const described = applySettings(defaultsFor(toBusinessName(settings.business)), settings)
  // This only checks the columns' names, so that a mistake is reported before any connection is made.
  if (settings.above !== undefined) parseColumns(settings.above, described)
  const value = startOf(settings, described.max) - 1n
  return { ...described, value, floor: 0n, ...NO_HALT, startBase: 0n, retired: false }
}

/** A restored store may have lost a business that has issued IDs, so nothing is registered until it is resumed. */
export async function refuseHaltedStore(members: Member[]): Promise<void> {
  for (const { connection, label } of members) {
    const { isHalted } = await readStoreHalt(connection)
    if (isHalted) throw restored(label)
  }
}

/** The store's clock, which decides the period that a new serial starts in. */
export async function readStoreTimeMs(members: Member[]): Promise<number> {
  const { connection } = members[0] as Member
  // No business has the empty name, so this reads the clock and no row.
  const { nowMs } = await readSequence(connection, [''])
  return nowMs
}

/** The row that a new business starts with. A serial's start is for the period in which it is registered. */
export function firstRow(
  members: Member[],
  settings: RegisterSettings,
  bounds: ColumnBounds | undefined,
  nowMs: number,
): NewRow {
  const wanted = toNewRow(settings)
  const period = periodAt(wanted, nowMs)
  const placed = bounds
    ? fitColumn(wanted, bounds, settings)
    : { ...wanted, startBase: period.base, value: toCounter(period, wanted.value) }
  return withKey(placed, { newKey: settings.newKey, doubt: doubtAboutKey(members, wanted.value + 1n) })
}

/** Starts the row past what the user's columns have held, and ends it at what they can hold. */
function fitColumn(wanted: NewRow, bounds: ColumnBounds, settings: RegisterSettings): NewRow {
  const columns = String(settings.above)
  const value = largest(wanted.value, bounds.next - 1n)
  const max = smallest(wanted.max, bounds.ceiling)
  if (settings.max !== undefined && max < wanted.max)
    throw invalidOption('max', (spell) => `${spell('max')} is more than ${columns} holds, which is ${max}.`)
  if (value >= max) {
    const reason = `The first number would be ${value + 1n}, past the ceiling of ${max}.`
    throw new IdgenError('REFUSED', reason, `Widen ${columns}.`)
  }
  return { ...wanted, ...stepsUnder(max, wanted, settings), value, max, floor: bounds.next }
}

/** The next number that `start` and the columns call for, if an existing business's counter is short of it. */
export function neededStart(rows: Rows, start: bigint, bounds: ColumnBounds | undefined): bigint | undefined {
  // A serial's start applies only to the period in which it was registered.
  const isBelowStart = rows.some((row) => row.value + 1n < toCounter({ base: row.startBase }, start))
  // A floor on every member shows that the columns were adopted before. Since then they have filled with the
  // numbers of all members, so only the highest counter can be expected to be past them.
  const wasAdopted = rows.every((row) => row.floor > 0n)
  const counters = rows.map((row) => row.value)
  const reached = wasAdopted ? largest(...counters) : smallest(...counters)
  const firstFree = bounds?.next ?? 0n
  return isBelowStart || reached + 1n < firstFree ? largest(start, firstFree) : undefined
}
