import { setImmediate } from 'node:timers/promises'
import { inBatches } from '../base/batches.js'

const SLICE = 500

/** A long list a piece at a time, with a turn for waiting requests in between. */
export async function* inSlices<T>(items: T[]): AsyncGenerator<T[]> {
  for (const [index, slice] of inBatches(items, SLICE).entries()) {
    if (index > 0) await setImmediate()
    yield slice
  }
}
