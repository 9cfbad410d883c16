// A machine remembers the highest number that it was given. A counter below that number has gone back, or the machine
// has met a clone of the store at the same address. Nothing tells the two apart, so the counter is moved past the
// number, which is safe in both cases, and the business is never halted for it.
import { largest, MAX_NUMBER, smallest } from '../base/input/integer.js'
import type { NamedFormat } from '../format/definition.js'
import { periodsIn } from '../format/format.js'
import { leastMarginOf } from './margin.js'
import { isImpossibleMark } from './marks.js'
import { toSerial } from './period.js'
import type { SequenceRow } from './row.js'
import { remainingOf } from './share.js'

/** The last number of a claim that some process on this machine made. */
export interface Remembered {
  number: bigint
  /** What `scaleOf` gave for the business at the time. */
  scale: string
}

/** A move of the counter past a remembered number. */
export interface CatchUp {
  remembered: bigint
  /** The counter afterwards. */
  value: bigint
  /** Other processes may have claimed below this since the counter went back, and must drop those numbers. */
  floor: bigint
}

/**
 * A serial's counter also holds its day, month or year, so it cannot be compared with a counter of another kind. A
 * business can change its kind if it is registered again, or redefined after a rollback to before its first claim.
 */
export function scaleOf(business: NamedFormat): string {
  return periodsIn(business)?.unit ?? 'seq'
}

/**
 * The highest remembered number that counts against the row, or 0. One past the ceiling does not, and neither does one
 * in a later period, which is past this period's ceiling.
 */
export function highestRemembered(row: SequenceRow, all: Remembered[] = []): bigint {
  const counts = ({ number, scale }: Remembered): boolean =>
    scale === scaleOf(row) && !isImpossibleMark(row, number) && !row.overruled.includes(number)
  return largest(0n, ...all.filter(counts).map(({ number }) => number))
}

/** The margin is for what other machines claimed after this one. It takes at most a tenth of what is left. */
export function planCatchUp(row: SequenceRow, remembered: bigint): CatchUp {
  const tenth = (remainingOf(row, remembered) / 10n) * BigInt(row.stride)
  const value = remembered + smallest(leastMarginOf(row), tenth)
  return { remembered, value, floor: smallest(value + 1n, MAX_NUMBER) }
}

export function describeCatchUp(row: SequenceRow, { remembered, value }: CatchUp): string {
  const [counter, given, next] = [row.value, remembered, value + 1n].map((number) => toSerial(row, number))
  return `${row.name} was at ${counter} on ${row.store.label}, but this machine has been given numbers up to ${given}, so it was moved on to ${next}. If that database has gone back, others may have repeated IDs, and its other businesses need \`idgen resume --force\`.`
}
