// A halt stops a business because there is proof that its counter went back. It is recorded in the row, so that it
// stops every process, and only an operator's `resume` or `advance` ends it.
import { largest, smallest } from '../base/input/integer.js'
import { isImpossibleMark } from './marks.js'
import type { SequenceRow } from './row.js'

/** The margin, in claims of max-step, for what other processes took without leaving a mark. */
export const MARGIN_CLAIMS = 100n

/** The change that lifts a halt. */
export const NO_HALT = { haltMark: 0n }

const KEPT_OVERRULED = 16

export interface ResumePoint {
  /** The highest number known to have been claimed. */
  known: bigint
  margin: bigint
  /** The first number to hand out afterwards. */
  next: bigint
  /** The margin is less than usual, as it may take at most half of what is left. */
  wasCut: boolean
}

export function isHaltedRow(row: SequenceRow): boolean {
  return row.haltMark > 0n || row.isRestored
}

/** Whether the halt shows that numbers past the counter were claimed. */
export function hasHigherMark(row: SequenceRow): boolean {
  // A restored row whose counter is 0 is halted with a 1, since 0 means "not halted". That 1 proves no claim.
  const isPlaceholder = row.origin !== 'original' && row.haltMark === 1n
  return row.haltMark > row.value && !isPlaceholder
}

/** Where a halted business may go on. */
export function resumePoint(row: SequenceRow): ResumePoint {
  const known = largest(row.haltMark, row.value)
  const fullMargin = MARGIN_CLAIMS * BigInt(row.maxStep) * BigInt(row.stride)
  const left = largest(0n, row.ceiling - known + 1n)
  const margin = smallest(fullMargin, left / 2n)
  return { known, margin, next: known + margin + 1n, wasCut: margin < fullMargin }
}

/** Whether the row is halted because it came from a dump or a copy, and not because of a mark alone. */
export function isHaltedByRestore(row: SequenceRow): boolean {
  return row.isRestored || (row.origin === 'copy' && row.haltMark > 0n)
}

export function isHaltedAt(row: SequenceRow, mark: bigint | undefined): boolean {
  return row.haltMark === mark
}

/** The highest number known to have been claimed, by the counter or by the mark that halted it. */
export function highestClaimed(row: SequenceRow): bigint {
  return hasHigherMark(row) ? row.haltMark : row.value
}

/** Whether the mark that halted the row is so far out of its range that it is probably wrong. */
export function hasImpossibleHalt(row: SequenceRow): boolean {
  return isImpossibleMark(row, row.haltMark)
}

/** The mark that halted the row, or 0 if there is none or it is impossible. */
export function credibleHaltMark(row: SequenceRow): bigint {
  return hasImpossibleHalt(row) ? 0n : row.haltMark
}

/** The halt that a new member of a set takes over from the others. It is 0 if they have none. */
export function highestHaltMark(rows: SequenceRow[]): bigint {
  return largest(...rows.map((row) => row.haltMark))
}

/** Whether an operator can declare this mark wrong: it halted the row, or an earlier run overruled it already. */
export function canOverrule(row: SequenceRow, mark: bigint): boolean {
  return (isHaltedAt(row, mark) && hasHigherMark(row)) || row.overruled.includes(mark)
}

/** The row once an operator has declared a mark wrong. If that mark halted it, the halt is gone. */
export function withOverruled(row: SequenceRow, mark: bigint): SequenceRow {
  const overruled = [...row.overruled.filter((other) => other !== mark), mark].slice(-KEPT_OVERRULED)
  return isHaltedAt(row, mark) ? { ...row, ...NO_HALT, overruled } : { ...row, overruled }
}
