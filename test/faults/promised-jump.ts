// The least that a jump skips, as docs/how-it-works.md gives it. The simulation and the chaos run judge a loss by this,
// so it is written from that page and shares no code with idgen.
const HOUR = 3600
const YEAR = 365 * 24 * HOUR

/**
 * `row` has a backup's columns, and `now` is the earliest that the jump can be made, in Unix seconds. For a serial,
 * `periodStart` is when its period begins. The sizes are not yet cut to a tenth of what is left.
 */
export function promisedJumps(row, { now, periodStart }) {
  const [step, ceiling, lastClaim] = [row.step, row.ceiling, row.minute_at].map(Number)
  const lastJump = Number(row.jumps.split(' ').at(-1).split(':')[0])
  const isSerial = periodStart !== undefined
  const from = Math.max(lastJump, lastClaim - HOUR, isSerial ? periodStart - 600 : 0)
  const time = Math.max(0, now - from)

  const used = Number(row.claimed) - Number(row.older_claimed)
  const usual = used * Math.min(1, time / Math.max(1, now - Number(row.older_at)))
  const range = Math.min(ceiling, 1e11, step * (isSerial ? 300_000 : 20_000_000))
  const small = step + 10 * usual + (range / 25) * (time / YEAR)

  const busiest = Math.max(...[row.older_busiest, row.newer_busiest, row.minute_count].map(Number))
  const large = small + 100 * Math.max(step, busiest)
  return { small: BigInt(Math.floor(small)), large: BigInt(Math.floor(large)) }
}
