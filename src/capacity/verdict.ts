import { type Amount, toAmount, toPercent } from '../base/input/amount.js'
import { YEAR_DAYS } from './plan.js'
import type { CapacityReport } from './report.js'

/** A business is flagged once it has fewer years left than these, or has used more of its numbers. */
export interface Thresholds {
  /** 5 by default. */
  warnYears?: Amount | undefined
  /** 1 by default. */
  criticalYears?: Amount | undefined
  /** Percent; 70 by default. */
  warnUsed?: Amount | undefined
  /** Percent; 90 by default. */
  criticalUsed?: Amount | undefined
}

/** From best to worst. The index of each is the exit code of `capacity --check`. */
export const STATUSES = ['ok', 'warning', 'critical'] as const
export type Level = (typeof STATUSES)[number]

/** The result of `checkCapacity`. */
export interface Verdict {
  /** The worst status that any business has. */
  status: Level
  /** Worst first. */
  businesses: (CapacityReport & { status: Level })[]
}

/** Gives each business a status by the thresholds. */
export function judge(reports: CapacityReport[], thresholds: Thresholds): Verdict {
  const warnYears = toAmount(thresholds.warnYears ?? 5, '--warn-years', 1e6)
  const criticalYears = toAmount(thresholds.criticalYears ?? 1, '--critical-years', 1e6)
  const warnUsed = toPercent(thresholds.warnUsed ?? 70, '--warn-used', 100)
  const criticalUsed = toPercent(thresholds.criticalUsed ?? 90, '--critical-used', 100)
  // Infinity would not do, as the sort below subtracts one of these from another.
  const yearsOf = (report: CapacityReport): number => report.judgedYearsLeft ?? Number.MAX_VALUE
  const statusOf = (report: CapacityReport): Level => {
    const stopped = report.halted || report.remaining === '0'
    if (stopped || yearsOf(report) < criticalYears || report.usedPercent > criticalUsed) return 'critical'
    return yearsOf(report) < warnYears || report.usedPercent > warnUsed ? 'warning' : 'ok'
  }
  const businesses = reports
    .map((report) => ({ ...report, status: statusOf(report) }))
    .sort((a, b) => {
      const bySeverity = STATUSES.indexOf(b.status) - STATUSES.indexOf(a.status)
      return bySeverity || yearsOf(a) - yearsOf(b) || b.usedPercent - a.usedPercent
    })
  return { status: businesses[0]?.status ?? 'ok', businesses }
}

/** Such as "SON 12.5% used, 54.8 years left". */
export function summarize({
  business,
  halted,
  usedPercent,
  judgedYearsLeft,
  period,
}: CapacityReport): string {
  const halt = halted ? 'is halted, ' : ''
  const where = period ? ` in its fullest ${period.unit}` : ''
  const years = judgedYearsLeft === null ? 'no burn to judge by' : `${lifetime(judgedYearsLeft)} left`
  return `${business ?? 'what-if'} ${halt}${usedPercent.toFixed(1)}% used${where}, ${years}`
}

/** A length of time in words, in days if it is under a year. */
export function lifetime(years: number): string {
  if (years >= 1) return `${years.toFixed(1)} years`
  const days = Math.floor(years * YEAR_DAYS)
  if (days < 1) return 'under a day'
  return days === 1 ? '1 day' : `${days} days`
}
