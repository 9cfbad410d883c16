import type { Steps } from '../engine/claim-sizer.js'
import { type Burn, burnPerDay } from './burn.js'
import { type Plan, withTraffic, YEAR_DAYS } from './plan.js'

/** After this many years traffic is taken to stop growing. */
const GROWING_YEARS = 200

/** Null means never. `burnIn` gives the numbers a day at a multiple of today's traffic, in a given year. */
export function yearsToBurn(
  remaining: number,
  growth: number,
  burnIn: (factor: number, year: number) => number,
): number | null {
  if (remaining <= 0) return 0
  let left = remaining
  for (let year = 0; ; year++) {
    // Each year burns at the traffic of its middle.
    const perYear = burnIn((1 + growth / 100) ** (year + 0.5), year) * YEAR_DAYS
    if (perYear >= left || growth === 0 || year === GROWING_YEARS)
      return perYear > 0 ? year + left / perYear : null
    left -= perYear
  }
}

/** How long numbers last under one plan and step. It keeps each year's burn, as many businesses share them. */
export class Forecast {
  readonly today: Burn
  readonly #plan: Plan
  readonly #steps: Steps
  readonly #years: Burn[] = []

  constructor(plan: Plan, steps: Steps) {
    this.#plan = plan
    this.#steps = steps
    this.today = burnPerDay(plan, steps)
  }

  years(remaining: number, kind: 'expected' | 'worstCase'): number | null {
    return yearsToBurn(remaining, this.#plan.growth, (factor, year) => {
      return (this.#years[year] ??= burnPerDay(withTraffic(this.#plan, factor), this.#steps))[kind]
    })
  }
}
