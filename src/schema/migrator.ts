import { type MigrationResultSet, Migrator, sql } from 'kysely'
import { migrations } from '../../migrations/index.js'
import { withAdminLock } from '../database/admin-lock.js'
import { type Connection, queryIfTableExists } from '../database/database.js'
import { IdgenError } from '../errors.js'
import { kyselyOn } from './kysely-bridge.js'
import { HISTORY_TABLE, LOCK_TABLE, readSchemaStatus, refuseNewerSchema } from './schema-status.js'

export interface DownOptions {
  /** Undo every migration, not just the last. */
  all?: boolean | undefined
  /** Drop counters that have issued IDs. Numbering then starts again, and repeats them. */
  force?: boolean | undefined
}

/** Applies the pending migrations and gives their names. */
export async function migrateUp(connection: Connection): Promise<string[]> {
  const status = await readSchemaStatus(connection)
  refuseNewerSchema(status, connection.label)
  // With nothing to do, no lock and no grant beyond SELECT is needed.
  if (status.pending.length === 0) return []
  return withAdminLock(connection, async () => namesOf(await migratorOn(connection).migrateToLatest()))
}

/** Undoes the last migration, or all, and gives their names. */
export function migrateDown(connection: Connection, options: DownOptions): Promise<string[]> {
  return withAdminLock(connection, async () => {
    const status = await readSchemaStatus(connection)
    refuseNewerSchema(status, connection.label)
    if (!options.force) await clearUnusedCounters(connection)
    const undone: string[] = []
    for (const _ of status.applied.slice(options.all ? 0 : -1)) {
      undone.push(...namesOf(await migratorOn(connection).migrateDown()))
    }
    return undone
  })
}

const UNUSED = 'claimed = 0 AND halt_mark = 0 AND floor = 0'

export async function refuseUsedCounters(
  connection: Connection,
  condition = `NOT (${UNUSED})`,
): Promise<void> {
  const rows = await queryIfTableExists(
    connection,
    `SELECT name FROM idgen_sequence WHERE ${condition} LIMIT 5`,
  )
  if (rows.length === 0) return
  throw new IdgenError(
    'CONFLICT',
    `This would drop counters that have issued IDs, such as ${rows.map((row) => row.name).join(', ')}.`,
    'Pass --force only if their IDs may be issued again.',
  )
}

/** Deletes under a condition, so that a first claim cannot slip in between the check and the drop. */
async function clearUnusedCounters(connection: Connection): Promise<void> {
  await refuseUsedCounters(connection)
  await queryIfTableExists(connection, `DELETE FROM idgen_sequence WHERE name <> '' AND ${UNUSED}`)
  await refuseUsedCounters(connection, '1 = 1')
}

function migratorOn(connection: Connection): Migrator {
  const db = kyselyOn(connection)
  const run = (statement: string) => async (): Promise<void> => {
    await sql.raw(statement).execute(db)
  }
  const steps = Object.entries(migrations).map(([name, { up, down }]) => {
    return [name, { up: run(up[connection.dialect]), down: run(down) }] as const
  })
  return new Migrator({
    db,
    provider: { getMigrations: async () => Object.fromEntries(steps) },
    migrationTableName: HISTORY_TABLE,
    migrationLockTableName: LOCK_TABLE,
    // Kysely orders history by each client's clock, and those disagree.
    allowUnorderedMigrations: true,
  })
}

function namesOf({ error, results = [] }: MigrationResultSet): string[] {
  if (error) throw error
  return results.map((result) => result.migrationName)
}
