// A halt stops a business because there is proof that its counter went back. It is recorded in the row, so that it
// stops every process, and only an operator's `resume` or `advance` ends it.
import { largest, smallest } from '../base/input/integer.js'
import type { SequenceRow } from './row.js'

/** The margin, in claims of max-step, for what other processes took without leaving a mark. */
export const MARGIN_CLAIMS = 100n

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
  // The halt of a restored row records its counter, but 1 in place of 0, which would mean "not halted".
  const ownRecord = row.origin === 'original' ? 0n : 1n
  return row.haltMark > largest(row.value, ownRecord)
}

/** Where a halted business may go on. */
export function resumePoint(row: SequenceRow): ResumePoint {
  const known = largest(row.haltMark, row.value)
  const fullMargin = MARGIN_CLAIMS * BigInt(row.maxStep) * BigInt(row.stride)
  const left = largest(0n, row.ceiling - known + 1n)
  const margin = smallest(fullMargin, left / 2n)
  return { known, margin, next: known + margin + 1n, wasCut: margin < fullMargin }
}
