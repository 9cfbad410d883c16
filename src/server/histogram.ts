/** The upper bound of each bucket, in seconds. */
export const BOUNDS: readonly number[] = [
  0.001,
  0.0025,
  0.005,
  0.01,
  0.025,
  0.05,
  0.1,
  0.25,
  0.5,
  1,
  2.5,
  Infinity,
]

/** Durations in seconds, in Prometheus's cumulative buckets. */
export interface Histogram {
  /** For each of `BOUNDS`, how many durations were no longer than it. */
  counts: number[]
  sum: number
}

/** A copy of the histogram with one more duration in it. */
export function observe(histogram: Histogram, seconds: number): Histogram {
  const counts = BOUNDS.map((bound) => (seconds <= bound ? 1 : 0))
  return sumHistograms([histogram, { counts, sum: seconds }])
}

export function sumHistograms(all: Histogram[]): Histogram {
  const total = (read: (histogram: Histogram) => number): number =>
    all.reduce((sum, each) => sum + read(each), 0)
  return {
    counts: BOUNDS.map((_, index) => total(({ counts }) => counts[index] ?? 0)),
    sum: total(({ sum }) => sum),
  }
}
