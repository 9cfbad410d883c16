import { DEFAULT_MAX_STEP, DEFAULT_STEP, type Definition } from './definition.js'

/** Under a low `max`, the default step and max-step are at most these fractions of it. */
const STEPS_IN_MAX = 20_000_000
const MAX_STEPS_IN_MAX = 1000

/** A restart loses what is left of a process's claims, so a business with few numbers gets small claims. */
export function defaultSteps(max: bigint): Pick<Definition, 'step' | 'maxStep'> {
  const stepOf = (divisor: number, usual: number): number => {
    const fraction = Math.floor(Number(max + 1n) / divisor)
    return floorToOneFigure(Math.min(usual, Math.max(1, fraction)))
  }
  return { step: stepOf(STEPS_IN_MAX, DEFAULT_STEP), maxStep: stepOf(MAX_STEPS_IN_MAX, DEFAULT_MAX_STEP) }
}

/** 4999 gives 4000. */
function floorToOneFigure(value: number): number {
  const digits = String(value)
  return Number(digits.charAt(0).padEnd(digits.length, '0'))
}
