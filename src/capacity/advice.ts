import { STEP_LIMIT } from '../format/definition.js'
import { ceilingOfDigits } from '../format/format.js'
import { nearbyEdge } from './burn.js'
import { Forecast, type Numbering } from './forecast.js'
import type { Plan } from './plan.js'

/** The settings under which the numbers last `years`, even in the worst case. Each is null if no value is enough. */
export interface Target {
  years: number
  largestStep: number | null
  /** The max-step that must go with that step. */
  maxStep: number | null
  fewestDigits: number | null
}

/**
 * A level of traffic at which each node makes one more claim before it restarts, so that the years left fall
 * sharply.
 */
export interface Edge {
  idsPerDay: number
  yearsBelow: number | null
  yearsAbove: number | null
}

/** Expected years, with a row per step and a column per deploy rate. */
export interface Grid {
  steps: number[]
  deploysPerDay: number[]
  years: (number | null)[][]
}

/** The digits of the largest number, 2^63-1. */
const MAX_DIGITS = 19
/** The grid shows these multiples of the step, and these rates of deploys beside the plan's own. */
const GRID_STEP_FACTORS = [0.1, 0.5, 1, 2, 10]
const GRID_DEPLOYS_PER_DAY = [1, 10, 100]

/** `remainingUnder` gives the numbers that would be left under a ceiling, by default the present one. */
export function findTarget(
  plan: Plan,
  numbering: Numbering,
  years: number,
  remainingUnder: (ceiling?: bigint) => number,
): Target {
  const lasts = (tried: Numbering, remaining: number): boolean => {
    return (new Forecast(plan, tried).years(remaining, 'worstCase') ?? Infinity) >= years
  }
  const remaining = remainingUnder()
  const stepsLast = (step: number, maxStep: number): boolean =>
    lasts({ ...numbering, step, maxStep }, remaining)
  const widths = Array.from({ length: MAX_DIGITS }, (_, index) => index + 1)
  const fewestDigits =
    widths.find((digits) => lasts(numbering, remainingUnder(ceilingOfDigits(digits)))) ?? null

  // The search keeps claims from growing, as only then is a larger step sure never to last longer.
  const step = largestStepWhere((tried) => stepsLast(tried, tried))
  if (step === 0) return { years, largestStep: null, maxStep: null, fewestDigits }
  // The present max-step can stay if the numbers last with it. Otherwise claims must not grow.
  const presentMaxStep = Math.max(step, numbering.maxStep)
  const maxStep = stepsLast(step, presentMaxStep) ? presentMaxStep : step
  return { years, largestStep: step, maxStep, fewestDigits }
}

/** A binary search. Returns 0 if no step passes. */
function largestStepWhere(passes: (step: number) => boolean): number {
  let passing = 0
  let tooLarge = STEP_LIMIT + 1
  while (tooLarge - passing > 1) {
    const middle = Math.floor((passing + tooLarge) / 2)
    if (passes(middle)) passing = middle
    else tooLarge = middle
  }
  return passing
}

export function findEdge(plan: Plan, numbering: Numbering, remaining: number): Edge | null {
  const edge = nearbyEdge(plan, numbering)
  if (!edge) return null
  return {
    idsPerDay: Math.round(edge.above.idsPerDay),
    yearsBelow: new Forecast(edge.below, numbering).years(remaining, 'expected'),
    yearsAbove: new Forecast(edge.above, numbering).years(remaining, 'expected'),
  }
}

export function buildGrid(plan: Plan, { step, maxStep, period }: Numbering, remaining: number): Grid {
  const around = GRID_STEP_FACTORS.map((factor) => Math.min(STEP_LIMIT, Math.ceil(step * factor)))
  const steps = [...new Set(around)]
  const deploysPerDay = [...new Set([...GRID_DEPLOYS_PER_DAY, plan.deploysPerDay])].sort((a, b) => a - b)
  const claimsGrow = maxStep !== step
  const years = steps.map((tried) => {
    const numbering = { period, step: tried, maxStep: claimsGrow ? Math.max(tried, maxStep) : tried }
    return deploysPerDay.map((deploys) => {
      return new Forecast({ ...plan, deploysPerDay: deploys }, numbering).years(remaining, 'expected')
    })
  })
  return { steps, deploysPerDay, years }
}
