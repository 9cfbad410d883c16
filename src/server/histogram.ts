const BOUNDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, Infinity]

/** Durations in seconds, in Prometheus's cumulative buckets. */
export class Histogram {
  readonly #buckets = BOUNDS.map((bound) => ({ bound, count: 0 }))
  #sum = 0

  observe(seconds: number): void {
    this.#sum += seconds
    for (const bucket of this.#buckets) if (seconds <= bucket.bound) bucket.count++
  }

  /** Each sample's line, less the metric's name. */
  samples(): string[] {
    return [
      ...this.#buckets.map(
        ({ bound, count }) => `_bucket{le="${bound === Infinity ? '+Inf' : bound}"} ${count}`,
      ),
      `_sum ${this.#sum}`,
      `_count ${this.#buckets.at(-1)?.count}`,
    ]
  }
}
