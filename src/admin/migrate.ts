import { parseAddresses, type StoreOptions } from '../database/address.js'
import { type Connection, queryIfTableExists } from '../database/database.js'
import { openDatabase } from '../database/open-database.js'
import { hasCode } from '../errors.js'
import type { DownOptions } from '../schema/migrator.js'
import { readSchemaStatus, type SchemaStatus, statusOf } from '../schema/schema-status.js'
import { requireWhole, withConnections } from './members.js'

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
    for (const connection of options.force ? [] : connections) {
      await migrator.refuseUsedCounters(connection)
      // A set cannot take back a member that has lost its tables.
      const [store] = await queryIfTableExists(connection, 'SELECT members FROM idgen_store')
      requireWhole(connections, String(store?.members ?? '').split(' ').length)
    }
    const results = []
    for (const connection of connections) {
      results.push({ database: connection.label, undone: await migrator.migrateDown(connection, options) })
    }
    return results
  })
}
