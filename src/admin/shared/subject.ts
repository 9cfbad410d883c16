import { largest } from '../../base/input/integer.js'
import { measureBurn } from '../../capacity/measured.js'
import type { Subject } from '../../capacity/report.js'
import { periodsIn } from '../../format/format.js'
import { baseOf, PERIOD_SIZE } from '../../format/period.js'
import { isInEarlierPeriod, toCounter } from '../../row/period.js'
import type { SequenceRow } from '../../row/row.js'
import { remainingOf } from '../../row/share.js'
import { isHalted, type Rows } from './rows.js'

/** What the capacity model needs to know about a business. */
export function subjectOf(rows: Rows): Subject {
  const [{ name, step, maxStep, max, stride, base }] = rows
  const periods = periodsIn(rows[0])
  return {
    business: name,
    step,
    maxStep,
    ceiling: max,
    remainingUnder: (limit) =>
      rows.reduce((sum, row) => sum + remainingOf(row, row.value, toCounter(row, limit)), 0n),
    listedFraction: rows.length / stride,
    halted: isHalted(rows),
    measured: measureBurn(rows),
    period: periods && {
      unit: periods.unit,
      perYear: periods.perYear,
      yearsToLast: Math.max(0, (periods.last + 1 - Number(base / PERIOD_SIZE)) / periods.perYear),
      fullest: Number(largest(...rows.map(fullestSerial))),
    },
  }
}

/** The highest serial that any period has reached. `fullest` lacks the period of the stored counter. */
function fullestSerial(row: SequenceRow): bigint {
  // If `advance` or `resume` moved the counter in a past period, that says nothing about the business's real use.
  const wasMoved = row.floor > baseOf(row.storedValue)
  if (wasMoved && isInEarlierPeriod(row)) return row.fullest
  return largest(row.fullest, row.storedValue % PERIOD_SIZE)
}
