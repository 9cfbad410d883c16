import type { Clock } from '../base/clock.js'

export interface Waiter {
  /** How many numbers it needs at once. */
  count: number
  dueAtMs: number
  /** Takes its numbers and settles its promise. */
  serve: () => void
  reject: (error: unknown) => void
}

/**
 * A request gives up 1% sooner for each power of ten, so that a smaller one behind it still has time for a try of its
 * own: a reserve may well have enough for that.
 */
export function patienceFor(count: number, timeoutMs: number): number {
  return timeoutMs * (1 - Math.log10(count) / 100)
}

/** Callers in order of arrival. Nobody leaves before the first, so one timer on that one is enough. */
export class WaiterQueue {
  /** How many numbers they need in all. */
  demand = 0
  readonly #clock: Clock
  readonly #onOverdue: () => void
  #waiters: Waiter[] = []
  #head = 0
  #cancelTimer: (() => void) | undefined
  #timerAtMs = 0

  constructor(clock: Clock, onOverdue: () => void) {
    this.#clock = clock
    this.#onOverdue = onOverdue
  }

  get length(): number {
    return this.#waiters.length - this.#head
  }

  get first(): Waiter | undefined {
    return this.#waiters[this.#head]
  }

  push(waiter: Waiter): void {
    this.#waiters.push(waiter)
    this.demand += waiter.count
    if (!this.#cancelTimer) this.#watch()
  }

  removeFirst(): void {
    this.demand -= this.first?.count ?? 0
    // Array.shift is linear on long arrays.
    if (++this.#head * 2 >= this.#waiters.length) {
      this.#waiters = this.#waiters.slice(this.#head)
      this.#head = 0
    }
    if (!this.first || this.first.dueAtMs < this.#timerAtMs) this.#watch()
  }

  #watch(): void {
    const first = this.first
    this.#cancelTimer?.()
    this.#timerAtMs = first?.dueAtMs ?? 0
    this.#cancelTimer =
      first &&
      this.#clock.after(
        Math.max(1, first.dueAtMs - this.#clock.elapsed()),
        () => {
          this.#onOverdue()
          this.#watch()
        },
        true,
      )
  }
}
