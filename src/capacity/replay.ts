import { ClaimSizer, type Steps } from '../engine/claim-sizer.js'
import { lowWaterOf, prefetchPointOf } from '../engine/thresholds.js'

/** Claims of one size in a row. */
interface Claims {
  size: number
  times: number
}

/**
 * The claims of a node that hands out `ids` IDs at a steady rate and then stops, replayed with the engine's
 * own sizing rule. Once the size has settled, the rest are counted rather than stepped through.
 */
export function replayLife(steps: Steps, idsPerSecond: number, ids: number): Claims[] {
  const sizer = new ClaimSizer(steps)
  const claims: Claims[] = []
  let claimedBefore = 0
  let issuedAtClaim = 0
  while (issuedAtClaim <= ids) {
    const atMs = issuedAtClaim && (issuedAtClaim / idsPerSecond) * 1000
    const size = sizer.sizeAt(atMs)
    sizer.record(atMs, size)
    if (claims.length >= 2 && claims.slice(-2).every((claim) => claim.size === size)) {
      return [
        ...claims,
        { size, times: 1 + Math.floor((ids - claimedBefore + size - prefetchPointOf(size)) / size) },
      ]
    }
    claims.push({ size, times: 1 })
    issuedAtClaim = claimedBefore + prefetchPointOf(size)
    claimedBefore += size
  }
  return claims
}

/** The size at which claims settle under a rate that never lets up. */
export function largestClaim(steps: Steps, idsPerSecond: number): number {
  return replayLife(steps, idsPerSecond, Infinity).at(-1)?.size ?? steps.step
}

/** How many numbers those claims take from the database, through a reserve that starts empty or through none. */
export function burnOf(claims: Claims[], reserveSize: number): number {
  let level = reserveSize
  let drawn = 0
  for (const { size, times } of claims) {
    drawn += size * times
    // A claim that the reserve cannot serve whole goes straight to the database.
    if (size > level) continue
    const drawsToTopUp = (from: number): number => Math.floor((from - lowWaterOf(reserveSize)) / size) + 1
    const first = drawsToTopUp(level)
    level =
      times < first
        ? level - size * times
        : reserveSize - size * ((times - first) % drawsToTopUp(reserveSize))
  }
  return drawn + level
}
