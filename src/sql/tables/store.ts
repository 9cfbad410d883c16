import { type Connection, notInitialized, type Row } from '../connection.js'
import type { Safety } from '../dialect.js'

/** Who a database is. */
export interface StoreRow {
  /** The random id that `init` gave this database. */
  member: string
  /** The set's members in order of share. Empty for a database on its own. */
  members: string[]
  /** The first member's id, which a database thus keeps when it becomes a set. */
  id: string
  /** Whether an operator has accepted a server that can lose commits. */
  allowsUnsafe: boolean
  /** The name of the last migration that added columns. Empty on a store of 0.1.0. */
  lastMigration: string
  /** The oldest release that may use the store. Only a migration that must raises it. */
  oldestRelease: string
  /** Whether it has been through a restore, and so may lack a business that it once had. */
  wasResumed: boolean
}

/** A subquery, so that a locking read of a business's row leaves the store's row unlocked. */
export function storeColumn(expression: string): string {
  return `(SELECT ${expression} FROM idgen_store WHERE id = 1)`
}

export function toStoreRow(row: Row | undefined, label: string): StoreRow {
  if (!row?.store_id) throw notInitialized(label)
  const member = String(row.store_id)
  const members = String(row.members).split(' ').filter(Boolean)
  return {
    member,
    members,
    id: members[0] ?? member,
    allowsUnsafe: Number(row.allow_unsafe_durability) === 1,
    lastMigration: String(row.last_migration ?? ''),
    oldestRelease: String(row.oldest_release ?? '0.1.0'),
    wasResumed: Number(row.was_resumed) === 1,
  }
}

/** Reads a store of any age. */
export async function readStoreRow(connection: Connection): Promise<StoreRow> {
  return toStoreRow(
    (await connection.query('SELECT * FROM idgen_store WHERE id = 1')).rows[0],
    connection.label,
  )
}

export async function readStoreAndSafety(
  connection: Connection,
): Promise<{ store: StoreRow; safety: Safety }> {
  const {
    dialect: { server },
    label,
  } = connection
  const [result] = await connection.batch([
    [`SELECT *${server ? `, ${server.safetyColumns}` : ''} FROM idgen_store WHERE id = 1`],
  ])
  const [row = {}] = result?.rows ?? []
  return { store: toStoreRow(row, label), safety: server?.toSafety(row, label) ?? {} }
}

export async function writeMembers(connection: Connection, members: string[]): Promise<void> {
  await connection.query('UPDATE idgen_store SET members = ? WHERE id = 1', [members.join(' ')])
}

export async function noteResumed(connection: Connection): Promise<void> {
  await connection.query('UPDATE idgen_store SET was_resumed = 1 WHERE id = 1')
}
