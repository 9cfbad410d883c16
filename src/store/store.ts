import type { Source } from '../engine/source.js'

/** A source of ours: one database, a set, the service, or a reserve in front of a database. */
export interface Store extends Source {
  readonly label: string
  /** Known once `open` has succeeded. */
  readonly id: string | undefined
  /** Makes first contact, so that a wrong setting fails early. */
  open(signal: AbortSignal): Promise<void>
  /** Changes while it keeps answering, so that a slow link is not taken for a dead one. */
  progress?(): number
  close(): void | Promise<void>
}

/** A store that the service can stand on. */
export interface ListingStore extends Store {
  /** Rejects unless a claim could be written now. */
  ping(signal: AbortSignal): Promise<void>
  /** `complete` is false when part of the store did not answer. */
  names(signal: AbortSignal): Promise<{ names: string[]; complete: boolean }>
}

/** One database or a set. */
export interface DatabaseStore extends ListingStore {
  /** Each database's address. */
  readonly labels: string[]
  /** Changes while `member`, or any, keeps answering. */
  progress(member?: string): number
  /** The token table of `member`, or of any member that answers. Undefined if that member is not listed. */
  tokens(member: string | undefined, signal: AbortSignal): Promise<TokenTable | undefined>
}

/** Where reserves keep the token that tells a file from its copies. */
export interface TokenTable {
  readonly member: string
  create(reserve: string, token: string): Promise<void>
  /** A plain read, which even a read-only server answers. */
  read(reserve: string): Promise<string | undefined>
  /** Sets the token to `to` if it is `from`. Either way, gives what it is now. */
  swap(reserve: string, from: string, to: string): Promise<string | undefined>
}
