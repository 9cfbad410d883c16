import { defineConfig } from 'vitest/config'

const UNIT = 'test/**/*.unit.test.ts'
/** It saturates the machine, and its clients would starve if they had to share that with other tests. */
const ALONE = 'test/cluster/writers.test.ts'
const globalSetup = 'test/support/global-setup.ts'

export default defineConfig({
  test: {
    testTimeout: 90_000,
    hookTimeout: 60_000,
    setupFiles: 'test/support/watchdog.ts',
    // Most of a test's time goes on waiting for real servers and deadlines.
    maxWorkers: 3,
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
