import { type Connection, notInitialized, type Row } from '../database/database.js'
import { IdgenError } from '../errors.js'

/** Who a database is. */
export interface StoreRow {
  /** The random id that `init` gave this database. */
  member: string
  /** The set's members in order of share. Empty for a database on its own. */
  members: string[]
  /** The first member's id, which a database thus keeps when it becomes a set. */
  id: string
}

/** Subqueries, so that a locking read of a business's row leaves the store's row unlocked. */
export const STORE_COLUMNS = `(SELECT store_id FROM idgen_store WHERE id = 1) AS store_id,
  (SELECT members FROM idgen_store WHERE id = 1) AS members`

export function toStoreRow(row: Row | undefined, label: string): StoreRow {
  if (!row?.store_id) throw notInitialized(label)
  const member = String(row.store_id)
  const members = String(row.members).split(' ').filter(Boolean)
  return { member, members, id: members[0] ?? member }
}

export async function readStoreRow(connection: Connection): Promise<StoreRow> {
  return toStoreRow((await connection.query(`SELECT ${STORE_COLUMNS}`)).rows[0], connection.label)
}

export async function writeMembers(connection: Connection, members: string[]): Promise<void> {
  await connection.query('UPDATE idgen_store SET members = ? WHERE id = 1', [members.join(' ')])
}

/** Databases that are listed together must be different members of one set. */
export function checkOneSet(listed: { label: string; store: StoreRow }[]): IdgenError | undefined {
  for (const [index, { label, store }] of listed.entries()) {
    const earlier = listed.slice(0, index)
    const twin = earlier.find((other) => other.store.member === store.member)
    if (twin) return sameDatabase(label, twin.label)
    if (
      store.members.length === 0 ||
      earlier.some((other) => other.store.members.join() !== store.members.join())
    ) {
      return new IdgenError(
        'WRONG_STORE',
        `${label} is not of one set with the other databases listed, so their numbers would overlap.`,
        'List the members of one set, or make one with `idgen init --set`.',
      )
    }
  }
  return undefined
}

export function sameDatabase(label: string, otherLabel: string): IdgenError {
  return new IdgenError(
    'WRONG_STORE',
    `${label} and ${otherLabel} are the same store, or copies of it.`,
    'List each member once, and never a replica or a clone.',
  )
}
