import { parseAddresses, type StoreOptions } from '../database/address.js'
import type { Connection } from '../database/database.js'
import { openDatabase } from '../database/open-database.js'
import { hasCode } from '../errors.js'
import type { DownOptions } from '../schema/migrator.js'
import { readSchemaStatus, type SchemaStatus, statusOf } from '../schema/schema-status.js'
import { withConnections } from './members.js'

export type MigrationStatus = SchemaStatus & { database: string }

/** Read-only. On a database that does not exist yet, every migration is pending. */
export function migrateStatus(options: StoreOptions): Promise<MigrationStatus[]> {
  return Promise.all(
    parseAddresses(options).map(async (address) => {
      let connection: Connection | undefined
      try {
        connection = await openDatabase(address).connect()
        return { database: address.label, ...(await readSchemaStatus(connection)) }
      } catch (error) {
        if (!hasCode(error, 'NOT_INITIALIZED')) throw error
        return { database: address.label, ...statusOf([]) }
      } finally {
        connection?.close()
      }
    }),
  )
}

/** Undoes the last migration, or all. It refuses to drop a counter that has issued IDs, unless forced. */
export async function migrateDown(
  options: StoreOptions & DownOptions,
): Promise<{ database: string; undone: string[] }[]> {
  const migrator = await import('../schema/migrator.js')
  return withConnections(options, async (connections) => {
    if (!options.force) for (const connection of connections) await migrator.refuseUsedCounters(connection)
    const results = []
    for (const connection of connections) {
      results.push({ database: connection.label, undone: await migrator.migrateDown(connection, options) })
    }
    return results
  })
}
