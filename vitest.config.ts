import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    testTimeout: 90_000,
    hookTimeout: 60_000,
    // Most of a test's time goes on waiting for real servers and deadlines.
    maxWorkers: 3,
    expect: { requireAssertions: true, poll: { timeout: 15_000 } },
  },
})
