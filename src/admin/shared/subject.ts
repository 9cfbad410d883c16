import { largest } from '../../base/input/integer.js'
import { measureBurn } from '../../capacity/measured.js'
import type { Subject } from '../../capacity/report.js'
import { periodsIn } from '../../format/format.js'
import { baseOf, PERIOD_SIZE } from '../../format/period.js'
import { remainingOf } from '../../row/share.js'
import { isHalted, type Rows } from './rows.js'

export function subjectOf(rows: Rows): Subject {
  const [{ name, step, maxStep, max, stride, base }] = rows
  const periods = periodsIn(rows[0])
  const serials = rows.map((row) =>
    largest(
      row.fullest,
      row.floor > baseOf(row.storedValue) && row.storedValue < row.base ? 0n : row.storedValue % PERIOD_SIZE,
    ),
  )
  return {
    business: name,
    step,
    maxStep,
    ceiling: max,
    remainingUnder: (limit) =>
      rows.reduce((sum, row) => sum + remainingOf(row, row.value, row.base + limit), 0n),
    listedFraction: rows.length / stride,
    halted: isHalted(rows),
    measured: measureBurn(rows),
    period: periods && {
      unit: periods.unit,
      perYear: periods.perYear,
      yearsToLast: Math.max(0, (periods.last + 1 - Number(base / PERIOD_SIZE)) / periods.perYear),
      fullest: Number(largest(...serials)),
    },
  }
}
