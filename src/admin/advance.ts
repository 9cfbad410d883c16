import { IdgenError, invalidOption } from '../base/errors.js'
import { toBusinessName } from '../base/input/business-name.js'
import { largest } from '../base/input/integer.js'
import { checkOptions, readOptions } from '../base/input/options.js'
import { ADVANCE_OPTIONS, type AdvanceSettings, BUSINESS_OPTION } from '../config/options/business.js'
import { STORE_OPTIONS, type StoreOptions } from '../config/options/store.js'
import { canOverrule } from '../row/halt.js'
import { toCounter, toSerial } from '../row/period.js'
import type { SequenceRow } from '../row/row.js'
import { changeRow } from './shared/change-rows.js'
import { type ColumnRange, readColumnBounds } from './shared/column-bounds.js'
import { type BusinessInfo, describe } from './shared/describe.js'
import { type Member, requireWhole, setSizeOf, withLocks, withMembers } from './shared/members.js'
import { planAdvance } from './shared/plan-advance.js'
import { isHalted, requireRows, type Rows } from './shared/rows.js'

export interface AdvanceResult extends BusinessInfo {
  previousNext: string
  /** Running processes drop what they hold below this. */
  floor: string
  wasHalted: boolean
  /** What `above` read. */
  columns?: ColumnRange[]
}

/**
 * Moves a business's counter forward, and lifts its halt if it has one. Give one of `to`, `by` and `above`.
 *
 * ```ts
 * await advance({ url, business: 'orders', to: 1_000_000 })
 * await advance({ url, business: 'orders', above: 'orders.id' })
 * ```
 */
export async function advance(options: StoreOptions & AdvanceSettings): Promise<AdvanceResult> {
  checkOptions('advance', options, { ...STORE_OPTIONS, ...BUSINESS_OPTION, ...ADVANCE_OPTIONS })
  const { to, by, above } = options
  // A bad name is refused before any connection is made.
  toBusinessName(options.business)
  if ([to, by, above].filter((value) => value !== undefined).length !== 1) {
    throw invalidOption(
      'to',
      (spell) => `Give exactly one of ${spell('to')}, ${spell('by')} and ${spell('above')}.`,
    )
  }
  return withMembers(options, (listed) => withLocks(listed, (members) => advanceOn(members, options)))
}

export async function advanceOn(members: Member[], settings: AdvanceSettings): Promise<AdvanceResult> {
  const name = toBusinessName(settings.business)
  const before = await requireRows(members, name)
  // An ordinary move has to reach every member, but a halt may be lifted while another member is down.
  if (!isHalted(before)) requireWhole(members, setSizeOf(members))
  const bounds =
    settings.above === undefined ? undefined : await readColumnBounds(members, settings.above, before[0])
  const target = bounds?.next ?? targetOf(before, settings)
  const wrongMark = wrongMarkOf(before, settings)
  const plan = planAdvance(before, { target, force: settings.force, wrongMark })
  // A trial on every member first, so that one's refusal cannot come after another has been changed.
  for (const [index, { connection }] of members.entries()) plan(before[index] as SequenceRow, connection)
  for (const { connection } of members) await changeRow(connection, name, (row) => plan(row, connection))
  return {
    ...describe(await requireRows(members, name)),
    previousNext: describe(before).next,
    floor: String(toSerial(before[0], target)),
    wasHalted: isHalted(before),
    ...(bounds && { columns: bounds.columns }),
  }
}

/** The next number that `to` or `by` asks for, as a counter value. */
function targetOf(rows: Rows, settings: AdvanceSettings): bigint {
  const { to = 0n, by } = readOptions(ADVANCE_OPTIONS, settings)
  if (by !== undefined) return largest(...rows.map((row) => row.value)) + 1n + by
  const target = toCounter(rows[0], to)
  // A floor at the target shows that this command has run before, perhaps on only some members.
  if (rows.some((row) => row.value < target || row.floor === target)) return target
  throw new IdgenError(
    'REFUSED',
    `${rows[0].name} is at ${describe(rows).next} already, and a counter only moves forward.`,
    'Give a higher number.',
  )
}

function wrongMarkOf(rows: Rows, settings: AdvanceSettings): bigint | undefined {
  const { overrule } = readOptions(ADVANCE_OPTIONS, settings)
  if (overrule === undefined) return undefined
  const mark = toCounter(rows[0], overrule)
  if (rows.some((row) => canOverrule(row, mark))) return mark
  throw new IdgenError(
    'REFUSED',
    `${rows[0].name} is not halted by the mark ${overrule}.`,
    'Give the number that its error names.',
  )
}
