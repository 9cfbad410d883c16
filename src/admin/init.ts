import { parseAddresses, type StoreOptions } from '../database/address.js'
import type { Connection } from '../database/database.js'
import { sleep, systemClock } from '../engine/clock.js'
import { hasCode, IdgenError } from '../errors.js'
import { type Amount, toAmount } from '../input/amount.js'
import { readSchemaStatus } from '../schema/schema-status.js'
import { readServerSafety, refuseUnsafe } from '../store/server-safety.js'
import { formSet } from './form-set.js'
import { identify, requireOneSet, setSizeOf, withConnections } from './members.js'

export interface InitOptions extends StoreOptions {
  /** Seconds to wait for a database that is still starting. */
  wait?: Amount | undefined
  /** Make the listed databases one set. */
  set?: boolean | undefined
  /** Accept, for good, a server that can lose acknowledged commits and so repeat IDs. */
  allowUnsafeDurability?: boolean | undefined
  /** Hears why the wait goes on. */
  onWait?: (error: IdgenError) => void
}

export interface InitResult {
  databases: { database: string; applied: string[] }[]
  /** How many databases the store has: 1 unless it is a set. */
  members: number
}

export const ALLOW_UNSAFE_SQL = 'UPDATE idgen_store SET allow_unsafe_durability = 1 WHERE id = 1'

/** Creates or upgrades the tables. Safe to repeat and to race. */
export async function init(options: InitOptions): Promise<InitResult> {
  const giveUpAt = systemClock.elapsed() + toAmount(options.wait ?? 0, '--wait', 86_400) * 1000
  if (options.set && parseAddresses(options).length < 2) {
    throw new IdgenError('INVALID_INPUT', 'A set needs two or more MySQL databases.', 'Give each with --db.')
  }
  // Several URLs without --set must be a set already, so nothing is created for them.
  const create = options.set || parseAddresses(options).length === 1
  for (;;) {
    try {
      return await withConnections({ ...options, create }, (connections) =>
        initAll(connections, options, create),
      )
    } catch (error) {
      if (!create && hasCode(error, 'NOT_INITIALIZED')) throw notYetASet()
      if (!hasCode(error, 'UNREACHABLE', 'BUSY') || systemClock.elapsed() >= giveUpAt) throw error
      options.onWait?.(error)
      await sleep(systemClock, 250, true)
    }
  }
}

async function initAll(
  connections: Connection[],
  options: InitOptions,
  create: boolean,
): Promise<InitResult> {
  const { migrateUp } = await import('../schema/migrator.js')
  for (const connection of connections) {
    const hasTables = (await readSchemaStatus(connection)).applied.length > 0
    if (!create && !hasTables) throw notYetASet()
    const safety = await readServerSafety(connection, hasTables)
    refuseUnsafe(
      { ...safety, unsafeAllowed: safety.unsafeAllowed || !!options.allowUnsafeDurability },
      connection.label,
    )
  }
  const databases: InitResult['databases'] = []
  for (const connection of connections) {
    databases.push({ database: connection.label, applied: await migrateUp(connection) })
    if (options.allowUnsafeDurability) await connection.query(ALLOW_UNSAFE_SQL)
  }
  if (options.set) await formSet(await identify(connections))
  const members = requireOneSet(await identify(connections))
  return { databases, members: setSizeOf(members) || 1 }
}

function notYetASet(): IdgenError {
  return new IdgenError(
    'INVALID_INPUT',
    'These databases are not a set yet.',
    'Make them one with `idgen init --set`.',
  )
}
