// Vitest's timeout is a timer, so it never fires while the code under test loops without yielding to the
// event loop, as a retry whose limit is broken does. Another thread then names the test and ends its file.
import { Worker } from 'node:worker_threads'
import { afterEach, beforeEach } from 'vitest'
import { program } from './processes.js'

/** Vitest's own timeout comes first where it can, as the rest of the file then still runs. */
const GRACE_MS = 10_000

// This file runs again before each test file, in a process that runs many.
globalThis.watchdog ??= new Worker(program('watchdog.js'), { execArgv: [] })
const { watchdog } = globalThis
watchdog.unref()

beforeEach(({ task }) => {
  watchdog.postMessage({ name: `${task.file.name} > ${task.name}`, limitMs: task.timeout + GRACE_MS })
})
afterEach(() => watchdog.postMessage(null))
