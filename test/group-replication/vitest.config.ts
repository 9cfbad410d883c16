// npm run group-replication. It needs a MySQL 8.4 and takes minutes, so it is no part of `npm test`.
import { defineConfig } from 'vitest/config'

if (!process.env.IDGEN_TEST_MYSQLD)
  throw new Error("Set IDGEN_TEST_MYSQLD to the path of MySQL 8.4's mysqld.")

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
