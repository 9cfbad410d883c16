import { type Clock, sleep } from './clock.js'
import { ignore } from './errors.js'

/**
 * Gives each caller the result of a read that began after it asked, so that it sees all that had happened by then.
 * Callers share reads, and only one is on its way at a time, so a flood of them costs the database little.
 */
export class SharedRead<T> {
  /** When the latest read began. */
  startedAtMs = -Infinity
  readonly #clock: Clock
  readonly #read: () => Promise<T>
  #current: Promise<unknown> = Promise.resolve()
  #gap: Promise<void> | undefined
  #next: Promise<T> | undefined

  constructor(clock: Clock, read: () => Promise<T>) {
    this.#clock = clock
    this.#read = read
  }

  /** With `gapMs`, the caller first waits until the latest read is that old. */
  async get({ gapMs = 0 }: { gapMs?: number } = {}): Promise<T> {
    const waitMs = this.startedAtMs + gapMs - this.#clock.elapsed()
    if (waitMs > 0) {
      // Callers share the wait too. On timers of their own, each could wake after the read of the one before.
      this.#gap ??= sleep(this.#clock, waitMs, { keepAlive: true })
      await this.#gap
      this.#gap = undefined
    }
    this.#next ??= this.#current.then(() => this.#start())
    return this.#next
  }

  #start(): Promise<T> {
    this.#next = undefined
    this.startedAtMs = this.#clock.elapsed()
    const result = this.#read()
    this.#current = result.catch(ignore)
    return result
  }
}
