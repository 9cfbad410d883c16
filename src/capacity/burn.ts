import type { Steps } from '../engine/claim-sizer.js'
import { DAY_SECONDS, type Plan, withTraffic } from './plan.js'
import { burnOf, largestClaim, replayLife } from './replay.js'

/** Numbers used up in a day. */
export interface Burn {
  expected: number
  worstCase: number
  handedOut: number
  stranded: number
  /** Node restarts a day, from deploys and otherwise. */
  restarts: number
  /** Of those, the ones that strand anything when they are clean. */
  lossyRestarts: number
  strandedPerRestart: number
  /** The largest claim that the peak rate can reach. */
  largestClaim: number
  /** What restarts on a fresh disk lose in reserves, at worst. */
  lostReserves: number
}

/** A fifth of the active buffer and the whole standby. */
export const WORST_CLAIMS_STRANDED = 1.2

export function burnPerDay(plan: Plan, steps: Steps): Burn {
  const { nodes, idsPerDay, reserveSize } = plan
  const restarts = nodes * plan.deploysPerDay + plan.restartsPerDay
  // A clean stop puts its numbers back, if the disk is still there afterwards.
  const lossyRestarts = reserveSize > 0 && !plan.ephemeralReserve ? plan.restartsPerDay : restarts
  const idsPerLife = restarts > 0 ? idsPerDay / restarts : 0
  const life = replayLife(steps, idsPerDay / nodes / DAY_SECONDS, idsPerLife)
  const strandedPerRestart = lossyRestarts > 0 ? Math.max(0, burnOf(life, reserveSize) - idsPerLife) : 0
  const stranded = lossyRestarts * strandedPerRestart
  // The whole peak may fall on one node, and on each in turn.
  const largest = largestClaim(steps, plan.peakIdsPerSecond)
  const lostReserves = lossyRestarts * reserveSize
  return {
    expected: idsPerDay + stranded,
    worstCase: idsPerDay + restarts * WORST_CLAIMS_STRANDED * largest + lostReserves,
    handedOut: idsPerDay,
    stranded,
    restarts,
    lossyRestarts,
    strandedPerRestart,
    largestClaim: largest,
    lostReserves,
  }
}

const NEAR = 0.1
const STEEP = 1.2

/** Burn is a staircase. Finds a stair within 10% of the plan's traffic, as the plans just either side of it. */
export function nearbyEdge(plan: Plan, steps: Steps): { below: Plan; above: Plan } | undefined {
  const burnAt = (factor: number): number => burnPerDay(withTraffic(plan, factor), steps).expected
  for (let [low, high] of [
    [1, 1 + NEAR],
    [1 - NEAR, 1],
  ] as [number, number][]) {
    for (let round = 0; round < 30; round++) {
      const middle = (low + high) / 2
      if (burnAt(middle) - burnAt(low) >= burnAt(high) - burnAt(middle)) high = middle
      else low = middle
    }
    if (burnAt(high) > burnAt(low) * STEEP)
      return { below: withTraffic(plan, low), above: withTraffic(plan, high) }
  }
  return undefined
}
