/** Undefined if `work` throws. It is for extra signs of a restore, as a claim must not fail for want of one. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}
