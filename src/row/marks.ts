// A high-water mark, or mark, is the last number that somebody is known to have claimed from a database. A counter
// below a mark has gone back.
import { largest } from '../base/input/integer.js'
import { baseOf, PERIOD_SIZE } from '../format/period.js'
import type { SequenceRow } from './row.js'

/** The marks that count against one row. Each is 0 if there is none. */
export interface RowMarks {
  /** From this process's own claims. */
  ownMark: bigint
  /** From a client of the service or from a reserve file, so it may be wrong. */
  callerMark: bigint
}

/** No fleet claims this many numbers between a backup and its restore. */
const FURTHEST_MARK = 10n ** 15n

/** The number that the counter must have reached. Even a fresh process has one, in the row's floor. */
export function highWaterMark(row: SequenceRow, { ownMark, callerMark }: RowMarks): bigint {
  const marks = isImpossibleMark(row, callerMark) ? [ownMark] : [ownMark, callerMark]
  return largest(0n, row.floor - 1n, ...marks.filter((mark) => !row.overruled.includes(mark)))
}

/** A mark that is too doubtful to halt the business for everybody, but that its holder must not ignore. */
export function doubtfulMark(row: SequenceRow, { ownMark, callerMark }: RowMarks): bigint | undefined {
  if (isImpossibleMark(row, callerMark) && !row.overruled.includes(callerMark)) return callerMark
  if (isInNextPeriod(row, ownMark) && !row.overruled.includes(ownMark)) return ownMark
  return undefined
}

export function isImpossibleMark(row: SequenceRow, mark: bigint): boolean {
  return mark > row.value && (mark > row.ceiling || mark - row.value > FURTHEST_MARK)
}

/** Such a mark may come from a server whose clock was ahead. It can be judged only once its period opens here. */
export function isInNextPeriod(row: SequenceRow, mark: bigint): boolean {
  return row.base > 0n && baseOf(mark) === row.base + PERIOD_SIZE && mark % PERIOD_SIZE <= row.max
}
