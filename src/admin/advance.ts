import { IdgenError, invalidOption } from '../base/errors.js'
import { toBusinessName } from '../base/input/business-name.js'
import { largest } from '../base/input/integer.js'
import { checkOptions, readOptions } from '../base/input/options.js'
import { ADVANCE_OPTIONS, type AdvanceSettings, BUSINESS_OPTION } from '../config/options/business.js'
import { STORE_OPTIONS, type StoreOptions } from '../config/options/store.js'
import { hasHigherMark } from '../row/halt.js'
import type { SequenceRow } from '../row/row.js'
import { changeRow } from './shared/change-rows.js'
import { type ColumnReading, readColumnBounds } from './shared/column-bounds.js'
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
  columns?: ColumnReading[]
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
  // A halt can be lifted while another member is down.
  if (!isHalted(before)) requireWhole(members, setSizeOf(members))
  const bounds =
    settings.above === undefined ? undefined : await readColumnBounds(members, settings.above, before[0])
  const target = bounds?.next ?? targetOf(before, settings)
  const wrongMark = wrongMarkOf(before, settings)
  const decide = planAdvance(before, target, settings, wrongMark)
  for (const [index, { connection }] of members.entries()) decide(before[index] as SequenceRow, connection)
  for (const { connection } of members) await changeRow(connection, name, (row) => decide(row, connection))
  return {
    ...describe(await requireRows(members, name)),
    previousNext: describe(before).next,
    floor: String(target - before[0].base),
    wasHalted: isHalted(before),
    ...(bounds && { columns: bounds.columns }),
  }
}

function targetOf(rows: Rows, settings: AdvanceSettings): bigint {
  const { to = 0n, by } = readOptions(ADVANCE_OPTIONS, settings)
  if (by !== undefined) return largest(...rows.map((row) => row.value)) + 1n + by
  const target = rows[0].base + to
  // A floor at the target means that this very command ran before, perhaps half-way.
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
  const mark = rows[0].base + overrule
  if (rows.some((row) => (row.haltMark === mark && hasHigherMark(row)) || row.overruled.includes(mark)))
    return mark
  throw new IdgenError(
    'REFUSED',
    `${rows[0].name} is not halted by the mark ${mark - rows[0].base}.`,
    'Give the number that its error names.',
  )
}
