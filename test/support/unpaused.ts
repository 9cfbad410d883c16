// Tests share a process, and one that moves the system's time looks like a pause of it, which a process never forgets.
// So each test starts with a new watch, as a new process would.
import { beforeEach } from 'vitest'
import { systemClock } from '../../src/base/clock.js'
import { pauseWatches } from '../../src/engine/pause-watch.js'

beforeEach(() => void pauseWatches.delete(systemClock))
