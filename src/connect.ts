import { type Address, parseAddresses, type StoreOptions } from './database/address.js'
import { openDatabase } from './database/open-database.js'
import { systemClock } from './engine/clock.js'
import { attemptMsOf, NoAnswer, withRetries } from './engine/deadline.js'
import { type IdgenEvent, shielded } from './engine/events.js'
import type { Source } from './engine/source.js'
import { hasCode, IdgenError } from './errors.js'
import { STEP_LIMIT } from './format/definition.js'
import { Generator, type GeneratorOptions, type Idgen } from './generator.js'
import { type Integer, toInteger } from './input/integer.js'
import { type MarkBook, processMarks } from './store/rewind-guard.js'
import { SetStore } from './store/set-store.js'
import { SqlStore } from './store/sql-store.js'
import type { ListingStore, Store } from './store/store.js'

export interface ConnectOptions extends Partial<StoreOptions> {
  /** Your own store or tier, in place of `url`. */
  source?: Source | undefined
  /** The service's token, with an `http(s)://` URL. */
  token?: string | undefined
  /** The path of a file that keeps numbers against a database outage. */
  reserve?: string | undefined
  /** How many numbers the reserve keeps per business. 100 steps by default. */
  reserveSize?: Integer | undefined
  /** How long a caller may wait. 5000 by default. */
  timeoutMs?: number | undefined
  /** A smaller step than the business's, for a short-lived process. */
  step?: Integer | undefined
  /** Hears of claims, swaps, outages and the reserve. What it throws is ignored. */
  onEvent?: ((event: IdgenEvent) => void) | undefined
}

/** Connects to a store that `init` has made. */
export async function connect(options: ConnectOptions): Promise<Idgen> {
  const settings = readSettings(options)
  if (!options?.source)
    return new Generator({ ...settings, source: await openStore(options ?? {}, settings) })
  if (options.url !== undefined || options.reserve !== undefined) {
    throw new IdgenError('INVALID_SETTINGS', 'A source of your own cannot be combined with url or reserve.')
  }
  return new Generator({ ...settings, source: options.source })
}

type Settings = Omit<GeneratorOptions, 'source'>

export function readSettings(options: ConnectOptions | undefined): Settings {
  const { timeoutMs = 5000, step, onEvent } = options ?? {}
  return {
    clock: systemClock,
    timeoutMs: toInteger(timeoutMs, 'timeoutMs', 1, 3_600_000),
    step: step === undefined ? undefined : toInteger(step, 'step', 1, STEP_LIMIT),
    emit: shielded(onEvent),
  }
}

/** Our own tiers above memory, for a tier of yours to stand on. */
export function openSource(options: Omit<ConnectOptions, 'source' | 'step'>): Promise<Source> {
  return openStore(options, readSettings(options))
}

export async function openStore(options: ConnectOptions, settings: Settings): Promise<Store> {
  const addresses = addressesOf(options)
  if (addresses[0]?.kind !== 'service') return openDatabaseStore(options, settings, 1000)
  if (options.reserve !== undefined) {
    throw new IdgenError(
      'INVALID_SETTINGS',
      'A client of the service cannot keep a reserve, as it could not tell its file from a copy.',
      'Give the reserve to `idgen serve` instead.',
    )
  }
  const { ServiceStore } = await import('./store/service-store.js')
  return makeContact(
    new ServiceStore({ ...tierOptions(settings), addresses, token: options.token }),
    settings,
  )
}

export async function openDatabaseStore(
  options: ConnectOptions,
  settings: Settings,
  idleMs: number,
): Promise<ListingStore> {
  const shared = { ...tierOptions(settings), idleMs }
  const databases = addressesOf(options).map(openDatabase)
  const [database] = databases
  const upstream =
    database && databases.length === 1
      ? new SqlStore({ ...shared, database })
      : new SetStore({ ...shared, databases })
  if (options.reserve === undefined) return makeContact(upstream, settings)
  const { openReserve } = await import('./reserve/open-reserve.js')
  return makeContact(
    openReserve({ ...shared, upstream, path: options.reserve, size: options.reserveSize }),
    settings,
  )
}

function addressesOf({ url = '', password, reserve, reserveSize }: ConnectOptions): Address[] {
  if (reserve !== undefined || reserveSize === undefined) return parseAddresses({ url, password })
  throw new IdgenError('INVALID_SETTINGS', 'A reserve size needs a reserve.', 'Name its file with --reserve.')
}

function tierOptions(settings: Settings): Settings & { marks: MarkBook; attemptMs: number } {
  return { ...settings, marks: processMarks, attemptMs: attemptMsOf(settings.timeoutMs) }
}

/**
 * A refused connection means a wrong address, and fails at once. But when a fleet starts together, the server
 * runs out of connections for a moment, and its listen queue drops some without a word.
 */
async function makeContact<S extends Store>(store: S, settings: Settings): Promise<S> {
  try {
    const deadline = { ...settings, label: store.label, progress: () => store.progress?.() ?? 0 }
    const isCrowded = (error: unknown): boolean => error instanceof NoAnswer || hasCode(error, 'BUSY')
    await withRetries(deadline, isCrowded, (signal) => store.open(signal))
    return store
  } catch (error) {
    await store.close()
    throw error
  }
}
