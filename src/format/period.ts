// A `{serial}` starts again at 1 in each period: a day, a month or a year. The counter behind it never goes back,
// though. It holds `period x 10^9 + serial`, with periods counted from 1970, and a new period only moves it forward.
// The ID's date is rendered from the same number, so a wrong clock cannot pair a date with a serial a second time.
import { isoDay } from './calendar.js'
import type { DatePattern } from './date-pattern.js'

export const PERIOD_SIZE = 1_000_000_000n

const HOUR_MS = 3_600_000
const QUARTER_HOUR_MS = HOUR_MS / 4
const DAY_MS = 24 * HOUR_MS

/** How a format's date divides time. Periods are counted from 1970. */
export interface Periods {
  unit: 'day' | 'month' | 'year'
  perYear: number
  /** The first and the last period that the date can show. A two-digit year covers only 2000 to 2099. */
  first: number
  last: number
}

const PER_YEAR = { day: 365.25, month: 12, year: 1 }
export const YEAR_MS: number = PER_YEAR.day * DAY_MS

/** The periods of a date pattern such as `yyMM`. */
export function periodsOf(pattern: DatePattern): Periods {
  const unit = unitOf(pattern)
  const [firstYear, lastYear] = pattern.yearDigits === 4 ? ['1970', '9999'] : ['2000', '2099']
  return {
    unit,
    perYear: PER_YEAR[unit],
    first: periodOfDay(unit, `${firstYear}-01-01`),
    last: periodOfDay(unit, `${lastYear}-12-31`),
  }
}

/** The base of the period that `timeMs` falls in. A period's base plus a serial gives the number. */
export function baseAt({ unit, first }: Periods, timezone: string, timeMs: number): bigint {
  const period = periodOfDay(unit, isoDay(timeMs, timezone))
  return BigInt(Math.max(first, period)) * PERIOD_SIZE
}

/** The base of the period that an ID's date names, such as `2027-01` or `2027-01-02`. It is negative before 1970. */
export function baseOn({ unit }: Periods, date: string): bigint {
  return BigInt(periodOfDay(unit, date)) * PERIOD_SIZE
}

/** The base of the period that a number is in. */
export function baseOf(number: bigint): bigint {
  return number - (number % PERIOD_SIZE)
}

/** The first day of the period that a number is in. */
export function dayOf({ unit }: Periods, number: bigint): string {
  const period = Number(number / PERIOD_SIZE)
  return new Date(startMsOf(unit, period)).toISOString().slice(0, 10)
}

/** When the period that a number is in ends in UTC. In another zone, that is up to 14 hours out. */
export function utcEndMsOf({ unit }: Periods, number: bigint): number {
  return startMsOf(unit, Number(number / PERIOD_SIZE) + 1)
}

/** When the period that `timeMs` falls in ends in `timezone`. */
export function endMsOf(periods: Periods, timezone: string, timeMs: number): number {
  return openingMsOf(periods, timezone, baseAt(periods, timezone, timeMs) + PERIOD_SIZE)
}

/** When the period at `base` begins in `timezone`. */
export function openingMsOf(periods: Periods, timezone: string, base: bigint): number {
  // Every zone is a whole number of quarter hours from UTC, and at most 16 hours, so a binary search finds the instant.
  let lastBeforeMs = utcEndMsOf(periods, base - PERIOD_SIZE) - 16 * HOUR_MS
  for (let stepMs = 16 * HOUR_MS; stepMs >= QUARTER_HOUR_MS; stepMs /= 2) {
    if (baseAt(periods, timezone, lastBeforeMs + stepMs) < base) lastBeforeMs += stepMs
  }
  return lastBeforeMs + QUARTER_HOUR_MS
}

function unitOf({ hasDay, hasMonth }: DatePattern): Periods['unit'] {
  if (hasDay) return 'day'
  return hasMonth ? 'month' : 'year'
}

function startMsOf(unit: Periods['unit'], period: number): number {
  if (unit === 'day') return period * DAY_MS
  const months = unit === 'month' ? period : period * 12
  // Date.UTC carries months past December over into later years.
  return Date.UTC(1970, months)
}

function periodOfDay(unit: Periods['unit'], day: string): number {
  const [year = 0, month = 0, date = 0] = day.split('-').map(Number)
  if (unit === 'day') return Date.UTC(year, month - 1, date) / DAY_MS
  if (unit === 'month') return (year - 1970) * 12 + month - 1
  return year - 1970
}
