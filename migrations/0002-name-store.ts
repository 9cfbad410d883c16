import type { Migration } from './migration.js'

export const migration: Migration = {
  up: {
    // The server draws the id, so one script can set up many stores. Unlike UUID(), these replicate as they are.
    mysql: `INSERT INTO idgen_store (id, store_id)
VALUES (1, LEFT(SHA2(CONCAT(RAND(), RAND(), NOW(6), CONNECTION_ID()), 256), 32))
ON DUPLICATE KEY UPDATE id = id`,
    sqlite: 'INSERT OR IGNORE INTO idgen_store (id, store_id) VALUES (1, lower(hex(randomblob(16))))',
  },
  down: 'DELETE FROM idgen_store WHERE id = 1',
}
