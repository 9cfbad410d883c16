import { type Clock, sleep } from '../base/clock.js'

export interface PauseOptions {
  clock: Clock
  checkEveryMs: number
  /** For a process that keeps its numbers however long it stands still, such as `idgen take` behind a full pipe. */
  ignoresPauses?: boolean | undefined
}

const LEAST_LIMIT_MS = 30_000
const BEAT_MS = 1000
/** A beat that takes longer than this shows a pause. Up to here, the process may only be busy. */
const LATE_BEAT_MS = 2 * BEAT_MS

/**
 * Measures how long this process has stood still: stopped, frozen between calls, restored from a snapshot of its
 * memory, or kept from its event loop. Such a process may have missed a halt, or be one of several clones.
 *
 * A timer beats once a second, which tells a process that is idle from one that is paused. Each reading also looks at
 * the clock itself, because the first call after a pause can come before any timer.
 */
export class PauseWatch {
  readonly #options: PauseOptions
  readonly #limitMs: number
  #pausedMs = 0
  #longPauses = 0
  #beatWallMs: number
  #beatElapsedMs: number
  #isStopped = false

  constructor(options: PauseOptions, onBeat?: () => void) {
    this.#options = options
    this.#limitMs = Math.max(LEAST_LIMIT_MS, options.checkEveryMs)
    this.#beatWallMs = options.clock.now()
    this.#beatElapsedMs = options.clock.elapsed()
    if (!options.ignoresPauses) void this.#keepBeating(onBeat)
  }

  /** The length of all pauses so far. */
  pausedMs(): number {
    this.#look()
    return this.#pausedMs
  }

  /** Whether the pauses since an earlier reading of `pausedMs` add up to more than the limit. */
  isOverLimitSince(pausedMs: number): boolean {
    return this.pausedMs() - pausedMs > this.#limitMs
  }

  /** How many pauses so far were each over the limit. */
  longPauses(): number {
    this.#look()
    return this.#longPauses
  }

  stop(): void {
    this.#isStopped = true
  }

  /** The next beat starts from the very readings that end this one, so that no pause can fall between the two. */
  #look({ isBeat } = { isBeat: false }): void {
    const { clock, ignoresPauses } = this.#options
    if (ignoresPauses) return
    const wallMs = clock.now()
    const elapsedMs = clock.elapsed()
    // In a frozen machine only the wall clock moves on. But it can also be set back, which would hide a pause. So a
    // step back counts as a pause too, and so does any time that the steady clock saw.
    const sinceBeatMs = Math.max(Math.abs(wallMs - this.#beatWallMs), elapsedMs - this.#beatElapsedMs)
    const isLate = sinceBeatMs > LATE_BEAT_MS
    if (isLate) this.#pausedMs += sinceBeatMs
    if (sinceBeatMs > this.#limitMs) this.#longPauses++
    if (isLate || isBeat) {
      this.#beatWallMs = wallMs
      this.#beatElapsedMs = elapsedMs
    }
  }

  async #keepBeating(onBeat: (() => void) | undefined): Promise<void> {
    for (;;) {
      await sleep(this.#options.clock, BEAT_MS)
      if (this.#isStopped) return
      this.#look({ isBeat: true })
      onBeat?.()
    }
  }
}
