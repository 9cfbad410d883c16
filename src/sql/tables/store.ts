import type { StoreRow } from '../../row/row.js'
import type { Connection } from '../connection.js'
import type { Safety } from '../dialect.js'
import { notInitialized, type Row } from '../session.js'

export function toStoreRow(row: Row | undefined, label: string): StoreRow {
  if (!row?.store_id) throw notInitialized(label)
  const member = String(row.store_id)
  const members = String(row.members).split(' ').filter(Boolean)
  return {
    label,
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
  const { dialect, label } = connection
  const { server } = dialect
  const columns = server ? `*, ${server.safetyColumns}` : '*'
  const [result] = await connection.batch([[`SELECT ${columns} FROM idgen_store WHERE id = 1`]])
  const [row = {}] = result?.rows ?? []
  return { store: toStoreRow(row, label), safety: server?.toSafety(row, connection) ?? {} }
}

export async function writeMembers(connection: Connection, members: string[]): Promise<void> {
  await connection.query('UPDATE idgen_store SET members = ? WHERE id = 1', [members.join(' ')])
}

export async function recordResumed(connection: Connection): Promise<void> {
  await connection.query('UPDATE idgen_store SET was_resumed = 1 WHERE id = 1')
}
