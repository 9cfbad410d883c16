import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'

const UNIT = 'test/**/*.unit.test.ts'
/** It saturates the machine, and its clients would starve if they had to share that with other tests. */
const ALONE = 'test/cluster/writers.test.ts'
const globalSetup = 'test/support/global-setup.ts'

/** These are short files that take a minute each. Vitest starts short files last, and would end by waiting for them. */
const SLOW = /(faults\/simulation|cluster\/failures|cluster\/forced)\.test\.ts$/

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files)
    const isSlow = (file) => SLOW.test(file.moduleId)
    return [...sorted.filter(isSlow), ...sorted.filter((file) => !isSlow(file))]
  }
}

export default defineConfig({
  test: {
    testTimeout: 90_000,
    hookTimeout: 60_000,
    setupFiles: 'test/support/watchdog.ts',
    // Most of a test's time goes on waiting for real servers and deadlines.
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    expect: { requireAssertions: true, poll: { timeout: 15_000 } },
    projects: [
      // These run the source in their own process, with no build and no server.
      { extends: true, test: { name: 'unit', include: [UNIT] } },
      {
        extends: true,
        test: {
          name: 'integration',
          include: ['test/**/*.test.ts'],
          exclude: [UNIT, ALONE],
          globalSetup,
        },
      },
      { extends: true, test: { name: 'alone', include: [ALONE], globalSetup, sequence: { groupOrder: 1 } } },
    ],
  },
})
