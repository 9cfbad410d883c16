import type { Clock } from '../base/clock.js'
import { MINUTE_MS } from '../format/calendar.js'
import type { Definition } from '../format/definition.js'
import { periodsIn } from '../format/format.js'
import { baseAt } from '../format/period.js'
import type { Terms } from './source.js'

/** Tells when a serial's period has passed, by the store's clock as far as that is known, not this machine's. */
export class PeriodWatch {
  /** How far the store's clock is ahead of ours. */
  aheadMs = 0
  readonly #clock: Clock
  #minuteStart = -Infinity

  constructor(clock: Clock) {
    this.#clock = clock
  }

  /** `askedAtMs` is our time when we asked, so that a slow answer ends a period early rather than late. */
  setClock({ storeTimeMs }: Terms, askedAtMs: number): void {
    if (storeTimeMs !== undefined) this.aheadMs = storeTimeMs - askedAtMs
    this.#minuteStart = -Infinity
  }

  /** Whether `floor` may have changed since it was last asked for. Quick enough for every ID. */
  mayHaveTurned(): boolean {
    const sinceMinute = this.#clock.now() + this.aheadMs - this.#minuteStart
    return sinceMinute < 0 || sinceMinute >= MINUTE_MS
  }

  /** Numbers below this carry a date that has passed. */
  floor(definition: Definition): bigint {
    const periods = periodsIn(definition)
    this.#minuteStart = Math.floor((this.#clock.now() + this.aheadMs) / MINUTE_MS) * MINUTE_MS
    return periods ? baseAt(periods, definition.timezone, this.#minuteStart) : 0n
  }
}
