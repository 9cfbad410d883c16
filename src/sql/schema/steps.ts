// The statements of `init`. The command runs them, and `init --sql` prints them.
import type { CreateTableBuilder, RawBuilder, SqlBool, UpdateQueryBuilder, UpdateResult } from 'kysely'
import type { AddColumns } from '../../../migrations/add-columns.js'
import { addsColumns, migrations, type NamedMigration } from '../../../migrations/index.js'
import type { Server } from '../connection.js'
import type { Dialect } from '../dialect.js'
import { sql } from '../kysely-parts.js'
import type { Db, Statement } from '../kysely.js'
import type { Tables } from '../tables/types.js'

/** MySQL cannot roll DDL back, so each step can be repeated: by itself, or because `when` is then false. */
export interface Step {
  statement: Statement
  when?: RawBuilder<SqlBool>
}

export function createHistory(db: Db): Step[] {
  const table = (name: string, key: string): CreateTableBuilder<string> =>
    db.schema
      .createTable(name)
      .ifNotExists()
      .addColumn(key, 'varchar(255)', (column) => column.notNull().primaryKey())
  return [
    table('idgen_migration', 'name').addColumn('timestamp', 'varchar(255)', (column) => column.notNull()),
    table('idgen_migration_lock', 'id').addColumn('is_locked', 'integer', (column) =>
      column.notNull().defaultTo(0),
    ),
  ].map((statement) => ({ statement }))
}

/** A migration and then its record. */
export function stepsUp(db: Db, server: Server, migration: NamedMigration): Step[] {
  const { name } = migration
  const { dialect } = server
  if (!addsColumns(migration)) {
    const values = sql.join([name, new Date().toISOString()])
    const record = sql`${sql.raw(dialect.insertIgnore)} INTO idgen_migration (name, timestamp) VALUES (${values})`
    return [sql.raw(migration.up[dialect.name]), record].map((raw) => ({ statement: bind(db, raw) }))
  }
  // SQLite adds one column at a time.
  const additions = Object.entries(migration.columns).map(([column, type]) => ({
    statement: db.schema
      .alterTable(migration.table)
      .addColumn(column, sql.raw(type[dialect.name]), (added) =>
        type.default === null ? added : added.notNull().defaultTo(type.default),
      ),
    when: sql<SqlBool>`NOT EXISTS (${sql.raw(dialect.findColumn(migration.table, column))})`,
  }))
  return [
    ...additions,
    ...stepsToFill(db, server, migration),
    { statement: recordLast(db, name).where('last_migration', '<', name) },
  ]
}

function stepsToFill(db: Db, { dialect, fingerprint }: Server, { table, fill }: AddColumns): Step[] {
  if (!fill) return []
  const { set, when } = fill({ canary: String(fingerprint.canary), life: fingerprint.life, now: dialect.now })
  const values = Object.fromEntries(Object.entries(set).map(([column, value]) => [column, sql.raw(value)]))
  return [
    ...fingerprint.prelude.map(([text]) => ({ statement: bind(db, sql.raw(text)) })),
    // The key is named for an application's session that has sql_safe_updates on.
    {
      statement: db
        .updateTable(table)
        .set(values)
        .where(table === 'idgen_store' ? sql<SqlBool>`id = 1` : sql<SqlBool>`name > ''`),
      when: sql.raw(when),
    },
  ]
}

export function stepsDown(db: Db, dialect: Dialect, migration: NamedMigration): Step[] {
  const { name } = migration
  if (!addsColumns(migration)) {
    const forget = db.deleteFrom('idgen_migration').where('name', '=', name)
    return [{ statement: bind(db, sql.raw(migration.down)) }, { statement: forget }]
  }
  const has = (table: string, column: string): RawBuilder<SqlBool> =>
    sql`EXISTS (${sql.raw(dialect.findColumn(table, column))})`
  const previous = migrations[migrations.indexOf(migration) - 1]?.name ?? ''
  return [
    { statement: recordLast(db, previous), when: has('idgen_store', 'last_migration') },
    ...Object.keys(migration.columns).map((column) => ({
      statement: db.schema.alterTable(migration.table).dropColumn(column),
      when: has(migration.table, column),
    })),
  ]
}

function recordLast(
  db: Db,
  name: string,
): UpdateQueryBuilder<Tables, 'idgen_store', 'idgen_store', UpdateResult> {
  return db.updateTable('idgen_store').set({ last_migration: name }).where('id', '=', 1)
}

export function allowUnsafe(db: Db): Statement {
  return db.updateTable('idgen_store').set({ allow_unsafe_durability: 1 }).where('id', '=', 1)
}

function bind(db: Db, raw: RawBuilder<unknown>): Statement {
  return { compile: () => raw.compile(db), execute: () => raw.execute(db) }
}
