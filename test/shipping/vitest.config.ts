// npm run test:shipping. It needs Chromium and installs the packages afresh, for which `npm test` has no time.
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/shipping/*.check.ts'],
    globalSetup: 'test/support/global-setup.ts',
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { requireAssertions: true, poll: { timeout: 15_000 } },
  },
})
