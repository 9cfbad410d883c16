import { IdgenError } from '../base/errors.js'
import { toBusinessName } from '../base/input/business-name.js'
import { type Integer, largest, MAX_NUMBER, toBigInt } from '../base/input/integer.js'
import type { StoreOptions } from '../config/address.js'
import { hasHigherMark } from '../row/halt.js'
import type { SequenceRow } from '../row/row.js'
import { changeRow } from './shared/change-rows.js'
import { type Above, type ColumnReading, readColumnBounds } from './shared/column-bounds.js'
import { type BusinessInfo, describe } from './shared/describe.js'
import { type Member, requireWhole, setSizeOf, withLocks, withMembers } from './shared/members.js'
import { planAdvance } from './shared/plan-advance.js'
import { isHalted, requireRows, type Rows } from './shared/rows.js'

export interface AdvanceSettings {
  business: string
  /** The next number to hand out. */
  to?: Integer | undefined
  by?: Integer | undefined
  /** Move past everything that these integer columns have held. */
  above?: Above | undefined
  /** Lift a halt with less than the suggested margin, or skip over half of what is left. */
  force?: boolean | undefined
  /** Declare the mark that halted the business to be wrong. It is ignored from then on. */
  overrule?: Integer | undefined
}

export interface AdvanceResult extends BusinessInfo {
  previousNext: string
  /** Running processes drop what they hold below this. */
  floor: string
  wasHalted: boolean
  /** What `above` read. */
  columns?: ColumnReading[]
}

/** Moves a counter forward, and lifts a halt. */
export async function advance(options: StoreOptions & AdvanceSettings): Promise<AdvanceResult> {
  const { to, by, above } = options
  toBusinessName(options.business)
  if ([to, by, above].filter((value) => value !== undefined).length !== 1) {
    throw new IdgenError('INVALID_INPUT', 'Give exactly one of --to, --by and --above.')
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

function targetOf(rows: Rows, { to, by }: AdvanceSettings): bigint {
  if (by !== undefined)
    return largest(...rows.map((row) => row.value)) + 1n + toBigInt(by, '--by', 1n, MAX_NUMBER)
  const target = rows[0].base + toBigInt(to ?? '', '--to', 1n, MAX_NUMBER + 1n)
  // A floor at the target means that this very command ran before, perhaps half-way.
  if (rows.some((row) => row.value < target || row.floor === target)) return target
  throw new IdgenError(
    'REFUSED',
    `${rows[0].name} is at ${describe(rows).next} already, and a counter only moves forward.`,
    'Give a higher number.',
  )
}

function wrongMarkOf(rows: Rows, { overrule }: AdvanceSettings): bigint | undefined {
  if (overrule === undefined) return undefined
  const mark = rows[0].base + toBigInt(overrule, '--overrule', 1n, MAX_NUMBER)
  if (rows.some((row) => (row.haltMark === mark && hasHigherMark(row)) || row.overruled.includes(mark)))
    return mark
  throw new IdgenError(
    'REFUSED',
    `${rows[0].name} is not halted by the mark ${mark - rows[0].base}.`,
    'Give the number that its error names.',
  )
}
