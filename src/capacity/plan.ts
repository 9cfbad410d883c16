import { IdgenError } from '../base/errors.js'
import { type Amount, toAmount, toPercent } from '../base/input/amount.js'
import { type Integer, toInteger } from '../base/input/integer.js'
import { STEP_LIMIT } from '../format/definition.js'

/** How a fleet uses a business. Traffic is for the whole fleet. */
export interface PlanInputs {
  nodes?: Integer | undefined
  /** A deploy restarts every node. */
  deploysPerDay?: Amount | undefined
  /** Further starts of single nodes, each on a fresh disk: autoscaling and serverless cold starts. */
  restartsPerDay?: Amount | undefined
  idsPerDay?: Amount | undefined
  /** By default, the average that `idsPerDay` gives. */
  peakIdsPerSecond?: Amount | undefined
  /** Percent more traffic each year. */
  growth?: Amount | undefined
  /** The nodes keep a reserve of this size. */
  reserveSize?: Integer | undefined
  /** The reserve's disk does not outlive a deploy. */
  ephemeralReserve?: boolean | undefined
}

/** The inputs, checked, and with a default for each that was left out. */
export interface Plan {
  nodes: number
  deploysPerDay: number
  restartsPerDay: number
  idsPerDay: number
  peakIdsPerSecond: number
  growth: number
  /** 0 without a reserve. */
  reserveSize: number
  ephemeralReserve: boolean
  /** The names of the inputs about the fleet that were left out. */
  assumed: string[]
}

export const DAY_SECONDS = 86_400
export const YEAR_DAYS = 365.25

const FLEET_INPUTS = ['nodes', 'deploysPerDay', 'restartsPerDay', 'idsPerDay', 'peakIdsPerSecond'] as const

export function toPlan(inputs: PlanInputs): Plan {
  const idsPerDay = toAmount(inputs.idsPerDay ?? 100_000, '--ids-per-day', 1e15)
  const average = idsPerDay / DAY_SECONDS
  const peakIdsPerSecond = toAmount(inputs.peakIdsPerSecond ?? average, '--peak-ids-per-second', 1e12)
  // A user may give the average, rounded down, as the peak. So a peak up to 1% below it is accepted.
  if (peakIdsPerSecond < average * 0.99) {
    throw new IdgenError(
      'INVALID_INPUT',
      `--peak-ids-per-second is below the average of ${average.toFixed(2)} that ${idsPerDay} IDs a day make.`,
    )
  }
  if (inputs.ephemeralReserve && inputs.reserveSize === undefined) {
    throw new IdgenError('INVALID_INPUT', '--ephemeral-reserve needs --reserve-size.')
  }
  return {
    nodes: toInteger(inputs.nodes ?? 3, '--nodes', 1, 1e6),
    deploysPerDay: toAmount(inputs.deploysPerDay ?? 10, '--deploys-per-day', 1e6),
    restartsPerDay: toAmount(inputs.restartsPerDay ?? 0, '--restarts-per-day', 1e10),
    idsPerDay,
    peakIdsPerSecond: Math.max(peakIdsPerSecond, average),
    growth: toPercent(inputs.growth ?? 0, '--growth', 1000),
    reserveSize: toInteger(inputs.reserveSize ?? 0, '--reserve-size', 0, STEP_LIMIT),
    ephemeralReserve: inputs.ephemeralReserve ?? false,
    assumed: FLEET_INPUTS.filter((input) => inputs[input] === undefined),
  }
}

/** Whether the user said anything about the fleet. If not, the plan is only an illustration. */
export function isStated(plan: Plan): boolean {
  return plan.assumed.length < FLEET_INPUTS.length
}

/** The same plan with `factor` times the traffic. */
export function withTraffic(plan: Plan, factor: number): Plan {
  return { ...plan, idsPerDay: plan.idsPerDay * factor, peakIdsPerSecond: plan.peakIdsPerSecond * factor }
}
