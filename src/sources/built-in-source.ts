import type { CheckAllRequest, Source, Verdicts } from '../engine/source.js'
import type { Readable } from '../format/definition.js'
import type { TokenTable } from '../sql/tables/reserve.js'

/** A source of our own: one database, a set, the service, or a reserve in front of a database. */
export interface BuiltInSource extends Source {
  readonly label: string
  /** Known once `open` has succeeded. */
  readonly id: string | undefined
  checkAll(businesses: string[], request: CheckAllRequest): Promise<Verdicts>
  genes(signal: AbortSignal): Promise<Readable[]>
  /** Makes first contact, so that a wrong setting fails early. */
  open(signal: AbortSignal): Promise<void>
  close(): void | Promise<void>
}

/** A source that the service can stand on. */
export interface ServableSource extends BuiltInSource {
  /** Rejects unless a claim could be written now. */
  ping(signal: AbortSignal): Promise<void>
  /** The numbers in the reserve, of one business or of all. Only a source with a reserve has it. */
  reserved?(business?: string): number
  /** Whether the reserve's file cannot be used just now. */
  isReserveBroken?(): boolean
  /** `complete` is false when part of the store did not answer. */
  names(signal: AbortSignal): Promise<{ names: string[]; complete: boolean }>
}

/** The store itself: one database or a set. */
export interface StoreSource extends ServableSource {
  /** Each database's address. */
  readonly labels: string[]
  /** Whether a database with this id is among those listed, as far as they have answered. */
  has(member: string): boolean
  /** When `member`, or any, was last heard from. */
  heardAtMs(member?: string): number
  /** The token table of `member`, or of any member that answers. Undefined if that member is not listed. */
  tokens(member: string | undefined, signal: AbortSignal): Promise<TokenTable | undefined>
}
