import { addsColumns, migrations, type NamedMigration } from '../../../migrations/index.js'
import { hasCode, IdgenError } from '../../base/errors.js'
import { isAtLeast, RELEASE } from '../../base/release.js'
import type { StoreRow } from '../../row/row.js'
import { type Connection, ifTableExists, olderSchema } from '../connection.js'
import { readStoreRow } from '../tables/store.js'

export interface SchemaStatus {
  applied: string[]
  pending: string[]
  /** Applied by a newer release. */
  unknown: string[]
}

const NAMES = migrations.map(({ name }) => name)

/** A migration counts as applied while it is recorded, what it made is still there, and so for all before it. */
export async function readSchemaStatus(connection: Connection): Promise<SchemaStatus> {
  const history = await ifTableExists(connection.query('SELECT name FROM idgen_migration ORDER BY name'))
  const recorded = history?.rows.map((row) => String(row.name)) ?? []
  const store = await ifTableExists(readStoreRow(connection))
  const last = store?.lastMigration ?? ''
  if (store) refuseNewerSchema(store, connection.label)
  let count = 0
  for (const migration of migrations) {
    const isRecorded = addsColumns(migration) ? migration.name <= last : recorded.includes(migration.name)
    if (!isRecorded || !(await isThere(connection, migration))) break
    count++
  }
  return statusOf(count, [...new Set([...recorded, last])])
}

export function statusOf(count: number, recorded: string[] = []): SchemaStatus {
  const unknown = recorded.filter((name) => name && !NAMES.includes(name))
  return { applied: NAMES.slice(0, count), pending: NAMES.slice(count), unknown }
}

/** Goes by the store's row alone, on which every user who can claim has a grant. */
export function requireUsableSchema(store: StoreRow, label: string): StoreRow {
  refuseNewerSchema(store, label)
  if (NAMES.some((name) => name > store.lastMigration)) throw olderSchema(label)
  return store
}

function refuseNewerSchema({ oldestRelease }: StoreRow, label: string): void {
  if (isAtLeast(oldestRelease)) return
  const reason = `The schema at ${label} needs idgen ${oldestRelease} or later, and this is ${RELEASE}.`
  throw new IdgenError('SCHEMA_MISMATCH', reason, 'Upgrade the idgen-kit package.')
}

/** Test clean-up empties tables, and a partial restore takes columns away, all behind the history's back. */
async function isThere(connection: Connection, migration: NamedMigration): Promise<boolean> {
  const proof =
    'proof' in migration
      ? migration.proof
      : `SELECT COUNT(${Object.keys(migration.columns).join('), COUNT(')}) FROM ${migration.table} WHERE 1 = 0`
  try {
    return (await connection.query(proof)).rows.length > 0
  } catch (error) {
    // A table that this user may not read is taken at the history's word.
    if (!hasCode(error, 'NOT_INITIALIZED', 'SCHEMA_MISMATCH', 'ACCESS_DENIED')) throw error
    return error.code === 'ACCESS_DENIED'
  }
}
