import { IdgenError, invalidOption } from '../../base/errors.js'
import { toBusinessName } from '../../base/input/business-name.js'
import { largest, smallest } from '../../base/input/integer.js'
import type { RegisterSettings } from '../../config/options/business.js'
import { periodsIn } from '../../format/format.js'
import { baseAt } from '../../format/period.js'
import { restored } from '../../row/refusals.js'
import type { ColumnBounds } from '../../sql/column.js'
import type { NewRow } from '../../sql/tables/registration.js'
import { readSequence, readStoreHalt } from '../../sql/tables/sequence.js'
import { applySettings, defaultsFor, startOf, stepsUnder } from './business-settings.js'
import { parseColumns } from './column-bounds.js'
import { doubtAboutKey, withKey } from './keys.js'
import type { Member } from './members.js'
import type { Rows } from './rows.js'

export function toNewRow(settings: RegisterSettings): NewRow {
  const described = applySettings(defaultsFor(toBusinessName(settings.business)), settings)
  if (settings.above !== undefined) parseColumns(settings.above, described)
  return {
    ...described,
    value: startOf(settings, described.ceiling) - 1n,
    floor: 0n,
    haltMark: 0n,
    startBase: 0n,
    retired: false,
  }
}

/** Nothing is registered in a halted store. Gives the store's time. */
export async function admitNewcomers(members: Member[]): Promise<number> {
  for (const { connection, label } of members)
    if ((await readStoreHalt(connection)).isHalted) throw restored(label)
  return (await readSequence((members[0] as Member).connection, [''])).nowMs
}

/** The row that a new business starts with. A serial's start is for the period in which it is registered. */
export function firstRow(
  members: Member[],
  settings: RegisterSettings,
  bounds: ColumnBounds | undefined,
  nowMs: number,
): NewRow {
  const wanted = toNewRow(settings)
  const periods = periodsIn(wanted)
  const startBase = periods ? baseAt(periods, wanted.timezone, nowMs) : 0n
  const placed = bounds
    ? fitColumn(wanted, bounds, settings)
    : { ...wanted, startBase, value: startBase + wanted.value }
  return withKey(placed, settings, doubtAboutKey(members, wanted.value + 1n))
}

function fitColumn(wanted: NewRow, bounds: ColumnBounds, settings: RegisterSettings): NewRow {
  const { above, max } = settings
  const value = largest(wanted.value, bounds.next - 1n)
  const ceiling = smallest(wanted.ceiling, bounds.ceiling)
  if (max !== undefined && ceiling < wanted.ceiling) {
    throw invalidOption(
      'max',
      (spell) => `${spell('max')} is more than ${String(above)} holds, which is ${ceiling}.`,
    )
  }
  if (value >= ceiling) {
    throw new IdgenError(
      'REFUSED',
      `The first number would be ${value + 1n}, past the ceiling of ${ceiling}.`,
      `Widen ${String(above)}.`,
    )
  }
  return { ...wanted, ...stepsUnder(ceiling, wanted, settings), value, ceiling, floor: bounds.next }
}

/** The next number that `start` and the columns call for, if the counter is short of it. */
export function neededStart(rows: Rows, start: bigint, bounds: ColumnBounds | undefined): bigint | undefined {
  const values = rows.map((each) => each.value)
  // Once adopted, a table fills with the numbers of every member, so only the foremost can be past it.
  const reached = rows.every((each) => each.floor > 0n) ? largest(...values) : smallest(...values)
  // A serial's start is for its first period alone.
  const isShort =
    rows.some((row) => row.value + 1n < row.startBase + start) || reached + 1n < (bounds?.next ?? 0n)
  return isShort ? largest(start, bounds?.next ?? 0n) : undefined
}
