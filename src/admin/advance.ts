import { IdgenError } from '../base/errors.js'
import { toBusinessName } from '../base/input/business-name.js'
import { type Integer, largest, MAX_NUMBER, toBigInt } from '../base/input/integer.js'
import { hasHigherMark, isHaltedRow, resumePoint } from '../row/halt.js'
import { dueJump, hasNewLife, recordLife, valueAfterJump } from '../row/jump.js'
import { clockLeap } from '../row/refusals.js'
import type { Changes, SequenceRow } from '../row/row.js'
import type { StoreOptions } from '../sql/address.js'
import type { Connection, Fingerprint } from '../sql/connection.js'
import { changeRow } from './change-rows.js'
import { type Above, type ColumnReading, readColumnBounds } from './column-bounds.js'
import { type BusinessInfo, describe } from './list.js'
import { type Member, requireWhole, setSizeOf, withLocks, withMembers } from './members.js'
import { isHalted, movedTo, requireRows, resumedAt, type Rows } from './rows.js'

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

const KEPT_OVERRULED = 16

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

/** Refuses a move that cannot be made, or gives what it changes in each row. */
export function planAdvance(
  before: Rows,
  target: bigint,
  settings: Pick<AdvanceSettings, 'force'>,
  wrongMark?: bigint,
): (row: SequenceRow, connection: Connection) => Changes {
  const { name, ceiling, base, max } = before[0]
  if (before.some((row) => row.isLeap) && !settings.force) throw clockLeap(before[0])
  // A business that was halted at its ceiling can only become an exhausted one.
  if (target > (isHalted(before) ? ceiling + 1n : ceiling)) {
    throw new IdgenError(
      'REFUSED',
      `${target - base} is past the ceiling of ${name}, ${max}.`,
      'Raise that first with `idgen alter`.',
    )
  }
  // What a halt asks for is no slip of the finger.
  const from = largest(
    ...before.map((row) =>
      isHaltedRow(row) && row.haltMark !== wrongMark ? resumePoint(row).next : row.value + 1n,
    ),
  )
  if (!settings.force && target > from && (target - from) * 2n > ceiling + 1n - from) {
    throw new IdgenError(
      'REFUSED',
      `Going on from ${target - base} would use over half of what ${name} has left, and cannot be undone.`,
      `If that is meant, run \`idgen advance ${name} --to ${target - base} --force\`.`,
    )
  }
  return (row, { fingerprint }) => {
    const overruled = wrongMark
      ? [...row.overruled.filter((mark) => mark !== wrongMark), wrongMark].slice(-KEPT_OVERRULED)
      : row.overruled
    const judged = row.haltMark === wrongMark ? { ...row, haltMark: 0n } : row
    return { ...changesFor(judged, fingerprint, target, settings.force ?? false), overruled }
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

function changesFor(row: SequenceRow, fingerprint: Fingerprint, target: bigint, force: boolean): Changes {
  const { name, base } = row
  const wasHalted = isHaltedRow(row)
  const { known, margin, next } = resumePoint(row)
  // Confirming the date says nothing of what was lost, so the halt stays, for `resume` to end.
  if (wasHalted && row.isLeap) return { value: largest(row.value, target - 1n) }
  if (wasHalted && target <= known) {
    throw new IdgenError(
      'REFUSED',
      `${name} has claimed numbers up to at least ${known - base}, so ${target - base} would repeat IDs.`,
      `Use --to ${next - base}. If you are sure that this mark is wrong, add --overrule ${known - base}.`,
    )
  }
  if (wasHalted && target < next && !force) {
    throw new IdgenError(
      'REFUSED',
      `${name} has claimed numbers up to at least ${known - base}, and perhaps far more.`,
      `Use --to ${next - base}, which adds a margin of ${margin}, or --force if you know the highest number ever issued.`,
    )
  }
  if (wasHalted) return resumedAt(row, fingerprint, target)
  // A jump that is due is made now, so that the next number is the one reported.
  const value = valueAfterJump(row)
  const settled = hasNewLife(row)
    ? recordLife(row, {
        canary: fingerprint.canary,
        jump: value >= target || row.base ? dueJump(row) : undefined,
      })
    : {}
  return { ...settled, ...movedTo({ ...row, value }, target) }
}
