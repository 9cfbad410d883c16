import type { Clock } from '../base/clock.js'
import { ignore } from '../base/errors.js'
import { type PauseWatch, pauseWatchOf } from './pause-watch.js'

export interface PauseOptions {
  clock: Clock
  checkEveryMs: number
  /** For a process that keeps its numbers however long it stands still, such as `idgen take` behind a full pipe. */
  ignoresPauses?: boolean | undefined
}

const LEAST_LIMIT_MS = 30_000

/** The pauses of the process, as one connection judges them by its own limit. */
export class Pauses {
  readonly #watch: PauseWatch | undefined
  readonly #limitMs: number

  constructor({ clock, checkEveryMs, ignoresPauses }: PauseOptions) {
    this.#watch = ignoresPauses ? undefined : pauseWatchOf(clock)
    this.#limitMs = Math.max(LEAST_LIMIT_MS, checkEveryMs)
  }

  /** The length of all pauses so far. */
  pausedMs(): number {
    return this.#watch?.pausedMs() ?? 0
  }

  /** Whether the pauses since an earlier reading of `pausedMs` add up to more than the limit. */
  isOverLimitSince(pausedMs: number): boolean {
    return this.pausedMs() - pausedMs > this.#limitMs
  }

  /** Whether any one pause since an earlier reading of `pausedMs` was over the limit. */
  hadLongPauseSince(pausedMs: number): boolean {
    return (this.#watch?.longestMsSince(pausedMs) ?? 0) > this.#limitMs
  }

  /** Calls `listener` about once a second, until the function that this returns is called. */
  onBeat(listener: () => void): () => void {
    return this.#watch?.onBeat(listener) ?? ignore
  }
}
