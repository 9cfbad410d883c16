import type { History, RecordedJump } from '../../capacity/measured.js'
import type { Definition } from '../../format/definition.js'
import type { Param, Row } from '../connection.js'
import { type InPeriod, inPeriod, type Stored } from './row-period.js'
import type { StoreRow } from './store.js'

/** A business's row in the sequence table: the whole truth about it on one database. */
export interface SequenceRow extends Definition, History, Stored, InPeriod {
  /** With a serial: the base of the period in which it was registered, and the highest serial of any period. */
  startBase: bigint
  fullest: bigint
  /** It stays when the format stops being scrambled, as a business must never have two. */
  storedKey: string | undefined
  description: string
  floor: bigint
  /** Above 0 when halted: the highest number known to have been claimed. */
  haltMark: bigint
  /** Marks that an operator has declared wrong. */
  overruled: bigint[]
  /** Set while `alter` redefines a business across a set. */
  paused: boolean
  retired: boolean
  stride: number
  /** This database owns the numbers n with n mod stride = share. */
  share: number
  /** Bumped by every change but a claim. */
  revision: bigint
  /** What its canary says. Unknown on a row that 0.1.0 registered, until its first claim by a later release. */
  origin: 'original' | 'copy' | 'unknown'
  /** Whether there is firm evidence that it came from a dump or a copy. */
  isRestored: boolean
  /** The life of the server that it was read from. */
  life: string
  /** The life under which it was last written; in a cluster, one for each writer. */
  lives: string[]
  /** The store that it was read from. */
  store: StoreRow
  /** Changes with everything that a claim depends on, but for the counter. */
  signature: string
}

export type Changes = Partial<
  Omit<
    SequenceRow,
    | 'max'
    | 'storedValue'
    | 'storedKey'
    | 'readAt'
    | 'busiest'
    | 'origin'
    | 'isRestored'
    | 'life'
    | 'store'
    | 'signature'
  >
> & {
  /** The collision key. */
  footprint?: string
  canary?: number
}

/** Kept in the column `paused`, so that 0.1.0 refuses such a business too. */
const RETIRED = 2

export function toColumns({ jumps, key, retired, ...changes }: Changes): Row {
  const texts = jumps?.map(({ at, count, cause, wasCut }) => [at, count, cause, Number(wasCut)].join(':'))
  return Object.fromEntries(
    Object.entries({
      ...changes,
      ...(texts && { jumps: texts }),
      ...(key && { scrambleKey: key }),
      ...(retired !== undefined && { paused: retired ? RETIRED : 0 }),
    }).map(([field, value]) => [
      field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      Array.isArray(value) ? value.join(' ') : typeof value === 'boolean' ? Number(value) : value,
    ]),
  )
}

/** The row with another counter, or at another time. */
export function withCounter(row: SequenceRow, storedValue: bigint, nowMs = row.nowMs): SequenceRow {
  const moved = { ...row, storedValue }
  return Object.assign(moved, inPeriod(moved, nowMs))
}

/** The first unclaimed number of this database's share. It may be past the ceiling. */
export function nextOf({ value, stride, share }: Pick<SequenceRow, 'value' | 'stride' | 'share'>): bigint {
  if (stride === 1) return value + 1n
  const step = BigInt(stride)
  return value + step - ((value + step - BigInt(share)) % step)
}

/** How many numbers of this database's share lie above `value`. */
export function remainingOf(row: SequenceRow, value = row.value, ceiling = row.ceiling): bigint {
  const next = nextOf({ value, stride: row.stride, share: row.share })
  return next > ceiling ? 0n : (ceiling - next) / BigInt(row.stride) + 1n
}

export function toSequenceRow(
  row: Row,
  server: Row,
  store: StoreRow,
  hasLocalClock: boolean,
  nowMs: number,
): SequenceRow {
  const origin = row.original === '1' ? 'original' : row.original === '0' ? 'copy' : 'unknown'
  const life = String(server.life)
  const lives = listOf(row.lives)
  const stored = {
    name: String(row.name),
    format: String(row.format),
    timezone: String(row.timezone),
    storedValue: exact(row.value),
    max: exact(row.ceiling),
    hasLocalClock,
    stride: Number(row.stride),
    jumps: listOf(row.jumps).map(toJump),
  }
  // The spreads come last: V8 is far slower at adding fields to a copy.
  return {
    key: (stored.format.includes('{scrambled') && String(row.scramble_key)) || undefined,
    storedKey: String(row.scramble_key) || undefined,
    startBase: exact(row.start_base),
    fullest: exact(row.fullest),
    step: Number(row.step),
    maxStep: Number(row.max_step),
    geneMod: Number(row.gene_mod) || null,
    description: String(row.description),
    pastDigits: listOf(row.past_digits).map(Number),
    floor: exact(row.floor),
    haltMark: exact(row.halt_mark),
    overruled: listOf(row.overruled).map(BigInt),
    paused: ![0, RETIRED].includes(Number(row.paused)),
    retired: Number(row.paused) === RETIRED,
    share: Number(row.share),
    claimed: exact(row.claimed),
    olderAt: Number(row.older_at),
    olderClaimed: exact(row.older_claimed),
    newerAt: Number(row.newer_at),
    newerClaimed: exact(row.newer_claimed),
    minuteAt: Number(row.minute_at),
    busiest: Number(row.busiest),
    revision: exact(row.revision),
    readAt: Number(server.now),
    origin,
    // A replica that was seeded from a dump is another server. This very life can only have had it loaded back.
    isRestored:
      (origin !== 'original' && Number(server.restored) === 1) || (origin === 'copy' && lives.includes(life)),
    life,
    lives,
    store,
    signature: String(row.signature),
    ...stored,
    ...inPeriod(stored, nowMs),
  }
}

function toJump(text: string): RecordedJump {
  const [at, count = '0', cause, wasCut] = text.split(':')
  return {
    at: Number(at),
    count: BigInt(count),
    cause: cause as RecordedJump['cause'],
    wasCut: wasCut === '1',
  }
}

export function listOf(value: Param | undefined): string[] {
  return value ? String(value).split(' ') : []
}

export function exact(value: Param | undefined): bigint {
  return BigInt(value as string | bigint)
}
