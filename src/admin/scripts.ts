import { migrations } from '../../migrations/index.js'
import { ADMIN_LOCK_NAME } from '../database/admin-lock.js'
import type { Param } from '../database/database.js'
import { IdgenError } from '../errors.js'
import { HISTORY_TABLE, LOCK_TABLE } from '../schema/schema-status.js'
import { collisionQuery } from './collision.js'
import { ALLOW_UNSAFE_SQL } from './init.js'
import { type RegisterSettings, toNewRow } from './register.js'
import { insertColumns } from './shares.js'

const SQL_MODE = "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'"
const SESSION = `SET SESSION autocommit = 1, sql_mode = ${SQL_MODE}`

/** The MySQL script that does what `init` does, for a DBA to review and apply. Safe to repeat. */
export function initSql(options: { allowUnsafeDurability?: boolean | undefined } = {}): string {
  const appliedAt = literal(new Date().toISOString())
  return script('Creates or upgrades the tables of idgen in the current database. Safe to repeat.', [
    SESSION,
    `CREATE TABLE IF NOT EXISTS ${HISTORY_TABLE} (
  name VARCHAR(255) NOT NULL PRIMARY KEY,
  timestamp VARCHAR(255) NOT NULL
) ENGINE = InnoDB`,
    `CREATE TABLE IF NOT EXISTS ${LOCK_TABLE} (
  id VARCHAR(255) NOT NULL PRIMARY KEY,
  is_locked INTEGER NOT NULL DEFAULT 0
) ENGINE = InnoDB`,
    `INSERT IGNORE INTO ${LOCK_TABLE} (id) VALUES ('migration_lock')`,
    ...Object.entries(migrations).flatMap(([name, { up }]) => [
      `-- ${name}\n${up.mysql}`,
      `INSERT IGNORE INTO ${HISTORY_TABLE} (name, timestamp) VALUES (${literal(name)}, ${appliedAt})`,
    ]),
    ...(options.allowUnsafeDurability ? [ALLOW_UNSAFE_SQL] : []),
  ])
}

/** The MySQL script that does what `register` does, with the same refusals. */
export function registerSql(settings: RegisterSettings): string {
  if (settings.above !== undefined) {
    throw new IdgenError(
      'INVALID_INPUT',
      '--above has to read the table, and --sql makes no connection.',
      'Use --start.',
    )
  }
  const row = toNewRow(settings)
  const name = literal(row.name)
  const { columns, params } = insertColumns(row, 1, 0)
  const collision = collisionQuery(row)
  const values = [...collision.params]
  const formats = `REGEXP_REPLACE(format, '[{]seq:[0-9]+[}]', ${literal(/\{seq:\d+\}/.exec(row.format)?.[0] ?? '')})`
  const pastWidth = `LOCATE(${literal(` ${/\{seq:(\d+)/.exec(row.format)?.[1]} `)}, CONCAT(' ', past_digits, ' '))`
  return script(`Registers ${row.name} with idgen. Safe to repeat.`, [
    SESSION,
    `SET @idgen_locked = GET_LOCK(${ADMIN_LOCK_NAME}, 60)`,
    `SET @idgen_refusal = CASE
  WHEN NOT @idgen_locked <=> 1 THEN 'idgen: another change is under way'
  WHEN EXISTS (SELECT 1 FROM idgen_store WHERE members <> '') THEN 'idgen: a set needs idgen register itself'
  WHEN EXISTS (${collision.sql.replace(/\?/g, () => literal(values.shift() ?? null))})
    THEN 'idgen: its IDs could collide with those of another business'
  WHEN EXISTS (SELECT 1 FROM idgen_sequence WHERE name = ${name} AND NOT (
    CAST(IF(${pastWidth}, ${formats}, format) AS BINARY) = ${literal(row.format)}
    AND gene_mod <=> ${literal(row.geneMod)} AND timezone = ${literal(row.timezone)} AND value >= ${row.value}))
    THEN 'idgen: already registered with another format or gene-mod or zone or a lower counter'
END`,
    `INSERT INTO idgen_sequence (${columns.join(', ')})
SELECT ${params.map(literal).join(', ')}
FROM DUAL WHERE @idgen_refusal IS NULL AND NOT EXISTS (SELECT 1 FROM idgen_sequence WHERE name = ${name})`,
    `DO RELEASE_LOCK(${ADMIN_LOCK_NAME})`,
    `-- Fails with the refusal, if there was one.\nSET SESSION sql_mode = COALESCE(@idgen_refusal, ${SQL_MODE})`,
  ])
}

function script(purpose: string, statements: string[]): string {
  return `-- ${purpose}\n\n${statements.map((statement) => `${statement};\n`).join('\n')}`
}

/** Anything but plain text goes as hex, which no client, character set or sql_mode can misread. */
function literal(value: Param): string {
  if (typeof value !== 'string') return value === null ? 'NULL' : String(value)
  return /^[\w {}[\]():#.,/+-]*$/.test(value)
    ? `'${value}'`
    : `CONVERT(X'${Buffer.from(value).toString('hex')}' USING utf8mb4)`
}
