import { setImmediate } from 'node:timers/promises'

/** A clock that moves only when told to, with seeded chance. */
export class FakeClock {
  timeMs = 0
  epochMs = Date.UTC(2027, 0, 2)
  /** Latest first. */
  #timers = []
  #state

  constructor(seed = 1) {
    this.#state = seed
  }

  now = () => this.epochMs + this.timeMs
  elapsed = () => this.timeMs

  /** SplitMix32. */
  random = () => {
    let mixed = (this.#state = (this.#state + 0x9e3779b9) | 0)
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x21f0aaad)
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32
  }

  after = (delayMs, callback) => {
    const timer = { atMs: this.timeMs + delayMs, callback }
    this.#timers.splice(this.#timers.findLastIndex((other) => other.atMs > timer.atMs) + 1, 0, timer)
    return () => (timer.callback = undefined)
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.after(delayMs, resolve))
  }

  /** Fires the timers that fall due, and lets the promises that each one settles run. */
  async advance(durationMs) {
    const untilMs = this.timeMs + durationMs
    await setImmediate()
    while (this.#timers.at(-1)?.atMs <= untilMs) {
      const { atMs, callback } = this.#timers.pop()
      if (!callback) continue
      this.timeMs = Math.max(this.timeMs, atMs)
      callback()
      await setImmediate()
    }
    this.timeMs = untilMs
  }
}
