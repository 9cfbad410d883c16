import { setTimeout as sleep } from 'node:timers/promises'

/**
 * A server reports when it started, and when a table was made, in whole seconds. So a restart or a rebuild
 * shows only once the second has changed.
 */
export function nextSecond() {
  // A server may read a coarser clock than ours.
  const MARGIN_MS = 20
  return sleep(1000 - (Date.now() % 1000) + MARGIN_MS)
}
