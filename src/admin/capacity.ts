import { IdgenError } from '../base/errors.js'
import { type Amount, toAmount } from '../base/input/amount.js'
import { type Integer, toInteger } from '../base/input/integer.js'
import { type PlanInputs, toPlan } from '../capacity/plan.js'
import { buildReports, type CapacityReport, type Subject } from '../capacity/report.js'
import { judge, type Thresholds, type Verdict } from '../capacity/verdict.js'
import { firstGiven, type StoreOptions } from '../config/address.js'
import { ceilingOfDigits } from '../format/format.js'
import { applySteps, defaultsFor } from './shared/business-settings.js'
import { loadBusinesses } from './shared/rows.js'
import { subjectOf } from './shared/subject.js'

export interface CapacityOptions extends StoreOptions, PlanInputs {
  /** All of them by default. */
  businesses?: readonly string[] | undefined
  /** In place of the business's own. With no business, it makes a what-if that needs no database. */
  step?: Integer | undefined
  maxStep?: Integer | undefined
  /** In place of the business's own ceiling; 11 in a what-if. */
  digits?: Integer | undefined
  targetYears?: Amount | undefined
}

/** How long each business's numbers will last. */
export async function capacity(options: CapacityOptions): Promise<CapacityReport[]> {
  const { businesses = [], digits } = options
  const plan = toPlan(options)
  const targetYears =
    options.targetYears === undefined ? undefined : toAmount(options.targetYears, '--target-years', 1e6)
  const ceiling = digits === undefined ? undefined : ceilingOfDigits(toInteger(digits, '--digits', 1, 19))
  const store = isWhatIf(options) && firstGiven(options)
  if (store)
    throw new IdgenError(
      'INVALID_INPUT',
      `A what-if, with a step and no business, uses no database, so leave out ${store}.`,
      'Or name the businesses to try the step on.',
    )
  const real = isWhatIf(options) ? undefined : await loadBusinesses(options, businesses)
  // A retired business is shown only if it is asked for.
  const shown = real?.filter(([row]) => !row.retired || businesses.length > 0)
  const subjects = (shown?.map(subjectOf) ?? [imaginedSubject()]).map((subject) => {
    return { ...subject, ...applySteps(subject, options), ceiling: ceiling ?? subject.ceiling }
  })
  return buildReports(subjects, { plan, targetYears, nowMs: Date.now() })
}

/** `capacity`, judged against thresholds, for monitoring. */
export async function checkCapacity(options: CapacityOptions & Thresholds): Promise<Verdict> {
  const verdict = judge(await capacity(options), options)
  if (verdict.businesses.length > 0) return verdict
  throw new IdgenError(
    'UNKNOWN_BUSINESS',
    'No business is registered and in use, so there is nothing to check.',
  )
}

export function isWhatIf({ businesses = [], step }: CapacityOptions): boolean {
  return businesses.length === 0 && step !== undefined
}

function imaginedSubject(): Subject {
  const { step, maxStep, ceiling } = defaultsFor('')
  return {
    business: null,
    step,
    maxStep,
    ceiling,
    remainingUnder: (limit) => limit,
    listedFraction: 1,
    halted: false,
    measured: null,
  }
}
