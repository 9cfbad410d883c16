import { type IdgenError, ignore } from '../base/errors.js'

/** What `onEvent` is given. `issued` is how many IDs the handle had given out when it happened. */
export type IdgenEvent =
  | { type: 'prefetch' | 'swap'; business: string; buffer: 1 | 2; issued: number }
  | {
      type: 'claim'
      business: string
      buffer: 1 | 2
      issued: number
      first: bigint
      last: bigint
      count: number
      durationMs: number
    }
  | { type: 'claim-failed'; business: string; error: IdgenError }
  /** Held numbers were given up, after an `advance`, a halt, a pause or a discarded reserve. */
  | { type: 'drop'; business: string; count: number }
  /** This process moved a counter on, because its database may have lost claims. */
  | {
      type: 'jump'
      business: string
      count: bigint
      cause: 'restart' | 'failover'
      wasCut: boolean
      message: string
    }
  /** This process moved a counter on by `count`, because it was below a number that this machine remembers. */
  | { type: 'catch-up'; business: string; count: bigint; message: string }
  /** The state folder cannot be written. It is said once, and claims go on. */
  | { type: 'memory-failed'; message: string }
  | { type: 'database-down' | 'database-up' | 'reserve-discarded' | 'reserve-failed'; message: string }

export type Emit = (event: IdgenEvent) => void

/** Delivers events outside the engine's own steps, so that a listener can neither re-enter nor break it. */
export function shielded(listener: Emit | undefined): Emit {
  return (event) => {
    if (listener) Promise.resolve(withToJson(event)).then(listener).catch(ignore)
  }
}

/** Events are often logged as JSON, which has no bigint. There, such numbers are text. */
function withToJson(event: IdgenEvent): IdgenEvent {
  const toJSON = (): object => {
    const fields = Object.entries(event).map(([name, value]) => [
      name,
      typeof value === 'bigint' ? String(value) : value,
    ])
    return Object.fromEntries(fields) as object
  }
  return Object.defineProperty({ ...event }, 'toJSON', { value: toJSON })
}
