import type { Migration } from './migration.js'

export const migration: Migration = {
  up: {
    mysql: `CREATE TABLE IF NOT EXISTS idgen_store (
  id TINYINT NOT NULL PRIMARY KEY,
  store_id CHAR(32) NOT NULL,
  members VARCHAR(1024) NOT NULL DEFAULT '' COMMENT 'The store ids of the set, in order of share',
  allow_unsafe_durability TINYINT NOT NULL DEFAULT 0
) ENGINE = InnoDB DEFAULT CHARSET = ascii`,
    sqlite: `CREATE TABLE IF NOT EXISTS idgen_store (
  id INTEGER NOT NULL PRIMARY KEY,
  store_id TEXT NOT NULL,
  members TEXT NOT NULL DEFAULT '',
  allow_unsafe_durability INTEGER NOT NULL DEFAULT 0
) STRICT`,
  },
  down: 'DROP TABLE IF EXISTS idgen_store',
}
