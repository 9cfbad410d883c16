import { backoffMs, type Clock } from '../base/clock.js'
import { attempt } from '../base/deadline.js'
import { IdgenError, toIdgenError } from '../base/errors.js'

export interface RefillOptions<T> {
  clock: Clock
  attemptMs: () => number
  label: string
  heardAtMs?: (() => number) | undefined
  /** Whether the stock is low. Asked before every attempt. */
  wanted: () => boolean
  fetch: (signal: AbortSignal) => Promise<T>
  /** Never called with a result that came after the deadline or the stop: that is a gap. */
  accept: (result: T) => void
  fail: (error: IdgenError) => void
}

/** Keeps a stock filled, in memory or on disk: one attempt at a time, with back-off after a failure. */
export class RefillScheduler<T> {
  readonly #options: RefillOptions<T>
  #abort: ((reason: unknown) => void) | undefined
  #stopped = false
  #attempt: Promise<void> | undefined
  #isPausing = false
  #finishing = false
  #failures = 0

  constructor(options: RefillOptions<T>) {
    this.#options = options
  }

  /** Starts an attempt if one is wanted and due. The promise, if any, is the attempt in flight. */
  kick(): Promise<void> | undefined {
    if (!this.#attempt && !this.#isPausing && !this.#finishing && this.#options.wanted()) {
      this.#attempt = this.#run()
    }
    return this.#attempt
  }

  /** Starts no more attempts. The promise, if any, is the one in flight. */
  finish(): Promise<void> | undefined {
    this.#finishing = true
    return this.#attempt
  }

  stop(): void {
    this.#finishing = true
    this.#stopped = true
    this.#abort?.(new IdgenError('CLOSED', `The claim from ${this.#options.label} is no longer wanted.`))
  }

  #endPause(): void {
    this.#isPausing = false
    void this.kick()
  }

  async #run(): Promise<void> {
    const { clock, attemptMs, label, heardAtMs, fetch, accept, fail } = this.#options
    const { result, abort } = attempt({ clock, timeoutMs: attemptMs(), label, heardAtMs }, fetch)
    this.#abort = abort
    try {
      const fetched = await result
      if (!this.#stopped) accept(fetched)
      this.#failures = 0
    } catch (error) {
      if (this.#stopped) return
      fail(toIdgenError(error))
      // If the failure has ended the demand, the next caller should not have to sit out a long pause.
      this.#failures = this.#options.wanted() ? this.#failures + 1 : 1
      this.#isPausing = true
      clock.after(backoffMs(clock, this.#failures), () => this.#endPause())
    } finally {
      this.#attempt = undefined
      this.#abort = undefined
    }
    void this.kick()
  }
}
