const GROW_UNDER_MS = 10_000
const SHRINK_OVER_MS = 60_000

export interface Steps {
  step: number
  maxStep: number
}

/**
 * The growth rule, shared by the engine and the capacity model. The first two claims are one step. After
 * that a claim doubles when the one before was under 10 s ago, and halves when it was over a minute ago.
 */
export class ClaimSizer {
  #steps: Steps
  #size: number
  #claims = 0
  #lastAtMs = 0

  constructor(steps: Steps) {
    this.#steps = steps
    this.#size = steps.step
  }

  /** The size of a claim made at `nowMs`. */
  sizeAt(nowMs: number): number {
    const { step, maxStep } = this.#steps
    if (this.#claims < 2) return step
    const sinceMs = nowMs - this.#lastAtMs
    let size = this.#size
    if (sinceMs < GROW_UNDER_MS) size *= 2
    if (sinceMs > SHRINK_OVER_MS) size = Math.floor(size / 2)
    return Math.max(step, Math.min(maxStep, size))
  }

  record(atMs: number, size: number): void {
    this.#claims++
    this.#lastAtMs = atMs
    this.#size = size
  }

  /** A changed step starts the growth afresh. */
  follow(steps: Steps): void {
    if (steps.step !== this.#steps.step) this.#claims = 0
    this.#steps = steps
  }
}
