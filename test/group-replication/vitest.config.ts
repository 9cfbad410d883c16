// npm run group-replication. It takes ten minutes under an emulator, so it is no part of the full run.
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/group-replication/*.check.ts'],
    globalSetup: 'test/support/global-setup.ts',
    reporters: 'verbose',
    testTimeout: 600_000,
    hookTimeout: 600_000,
    expect: { requireAssertions: true, poll: { timeout: 120_000, interval: 200 } },
  },
})
