import type { Migration } from './migration.js'

export const migration: Migration = {
  up: {
    mysql: `CREATE TABLE IF NOT EXISTS idgen_reserve (
  reserve_id CHAR(32) NOT NULL PRIMARY KEY,
  token CHAR(32) NOT NULL COMMENT 'Changes with each draw, so that a copy of the file gives itself away',
  used_at BIGINT NOT NULL COMMENT 'Unix time'
) ENGINE = InnoDB DEFAULT CHARSET = ascii`,
    sqlite: `CREATE TABLE IF NOT EXISTS idgen_reserve (
  reserve_id TEXT NOT NULL PRIMARY KEY,
  token TEXT NOT NULL,
  used_at INTEGER NOT NULL
) STRICT`,
  },
  down: 'DROP TABLE IF EXISTS idgen_reserve',
}
