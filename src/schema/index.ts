import { CompiledQuery, type Kysely, sql } from 'kysely'
import type { Connection, Row } from '../database/database.js'
import { translateMysqlError } from '../database/mysql-errors.js'
import { translateSqliteError } from '../database/sqlite-errors.js'
import { type DownOptions, migrateDown, migrateUp } from './migrator.js'

// oxlint-disable-next-line typescript/no-explicit-any -- Kysely's own type for a migration's argument
type AnyKysely = Kysely<any>

const LABEL = "the application's database"

/**
 * Creates or upgrades idgen's tables through the application's Kysely, on MySQL or SQLite. It keeps a history
 * of its own, so it can be called from the application's migrations, and again after each upgrade of idgen.
 *
 * ```ts
 * export { up, down } from 'idgen-kit/migrations'
 * ```
 */
export async function up(db: AnyKysely): Promise<void> {
  await onOneConnection(db, migrateUp)
}

/** Drops idgen's tables. It refuses to drop a counter that has issued IDs, unless forced. */
export async function down(db: AnyKysely, options: Pick<DownOptions, 'force'> = {}): Promise<void> {
  await onOneConnection(db, (connection) => migrateDown(connection, { force: options.force, all: true }))
}

function onOneConnection<T>(
  application: AnyKysely,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  // A plugin such as CamelCasePlugin would rename our columns.
  const db = application.withoutPlugins()
  const isMysql = sql.id('name').compile(db).sql.startsWith('`')
  const run = (session: AnyKysely): Promise<T> =>
    work({
      dialect: isMysql ? 'mysql' : 'sqlite',
      label: LABEL,
      isOpen: true,
      inTransaction: db.isTransaction,
      async query(text, params = []) {
        const result = await session
          .executeQuery<Row>(CompiledQuery.raw(text, [...params]))
          .catch((error: unknown) => {
            throw (isMysql ? translateMysqlError : translateSqliteError)(error, LABEL)
          })
        // The application's session may have autocommit off.
        if (isMysql && !db.isTransaction && /^\s*(insert|delete)/i.test(text))
          await sql`COMMIT`.execute(session)
        return { rows: result.rows, changed: Number(result.numAffectedRows ?? 0) }
      },
      close: () => undefined,
    })
  return db.isTransaction ? run(db) : db.connection().execute(run)
}
