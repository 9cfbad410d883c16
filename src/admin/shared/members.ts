import { OptionError } from '../../base/errors.js'
import { parseAddresses } from '../../config/address.js'
import type { StoreOptions } from '../../config/options/store.js'
import type { StoreRow } from '../../row/row.js'
import { checkOneSet } from '../../sources/set/one-set.js'
import type { Connection } from '../../sql/connection.js'
import { openDatabase } from '../../sql/open-database.js'
import { requireUsableSchema } from '../../sql/schema/status.js'
import { haltIfRestored } from '../../sql/tables/sequence-writes.js'
import { readStoreRow } from '../../sql/tables/store.js'

/** A database that a command works on: the only one, or one of a set. */
export interface Member {
  label: string
  connection: Connection
  store: StoreRow
}

export async function withConnections<T>(
  options: StoreOptions & { create?: boolean },
  work: (connections: Connection[]) => Promise<T>,
): Promise<T> {
  const databases = parseAddresses(options).map(openDatabase)
  const results = await Promise.allSettled(
    databases.map((database) => database.connect({ create: options.create })),
  )
  const connections = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []))
  try {
    for (const result of results) if (result.status === 'rejected') throw result.reason
    return await work(connections)
  } finally {
    for (const connection of connections) connection.close()
  }
}

/** For reading: any members of one set will do. */
export function withMembers<T>(options: StoreOptions, work: (members: Member[]) => Promise<T>): Promise<T> {
  return withConnections(options, async (connections) => work(requireOneSet(await identify(connections))))
}

/** For a change: every member, under the lock, so that they all end up alike. */
export function withWholeStore<T>(
  options: StoreOptions,
  work: (members: Member[]) => Promise<T>,
): Promise<T> {
  return withMembers(options, (members) =>
    withLocks(members, (locked) => work(requireWhole(requireOneSet(locked), setSizeOf(locked)))),
  )
}

export function identify(connections: Connection[]): Promise<Member[]> {
  return Promise.all(
    connections.map(async (connection) => {
      const { label } = connection
      return { label, connection, store: requireUsableSchema(await readStoreRow(connection), label) }
    }),
  )
}

/** Locks in one order, so that racing commands cannot deadlock, and reads the members again under the locks. */
export async function withLocks<T>(members: Member[], work: (members: Member[]) => Promise<T>): Promise<T> {
  const connections = members
    .toSorted((a, b) => (a.store.member < b.store.member ? -1 : 1))
    .map((m) => m.connection)
  // A change may make a row sound, after which the others would no longer show the restore.
  for (const connection of connections) await haltIfRestored(connection)
  const lockFrom = async (index: number): Promise<T> => {
    const connection = connections[index]
    if (connection) return connection.dialect.withAdminLock(connection, () => lockFrom(index + 1))
    return work(await identify(connections))
  }
  return lockFrom(0)
}

/** Gives the members in order of share. */
export function requireOneSet(members: Member[]): Member[] {
  const problem = members.length > 1 && checkOneSet(members)
  if (problem) throw problem
  return members.toSorted((a, b) => shareOf(a) - shareOf(b))
}

export function requireWhole<T>(listed: T[], size: number): T[] {
  if (listed.length >= size) return listed
  throw new OptionError(
    'INVALID_SETTINGS',
    'url',
    `This store is a set of ${size} databases, and the change must reach them all.`,
    (spell) => `List every member with ${spell('url')}.`,
  )
}

/** 0 for a database on its own. */
export function setSizeOf([member]: Member[]): number {
  return member?.store.members.length ?? 0
}

function shareOf({ store }: Member): number {
  return Math.max(0, store.members.indexOf(store.member))
}
