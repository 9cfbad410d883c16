import type { Migration } from './migration.js'

const raise = "UPDATE idgen_store SET oldest_release = '0.2.0' WHERE id = 1 AND oldest_release = '0.1.0'"

/**
 * Locks out 0.1.0, which would not notice a restore. That release does not read `oldest_release`, but it refuses a
 * store that lists a name in `idgen_migration` which it does not know, such as this one.
 */
export const migration: Migration = {
  up: { mysql: raise, sqlite: raise },
  down: "UPDATE idgen_store SET oldest_release = '0.1.0' WHERE id = 1",
}
