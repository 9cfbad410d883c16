/** Undefined if `work` throws. It is for work that its caller can do without. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}
