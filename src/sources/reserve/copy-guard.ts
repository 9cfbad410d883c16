import { hasCode, ignore, MissingGrant } from '../../base/errors.js'
import type { StoreSource } from '../built-in-source.js'
import { FileAccess, type FileAccessOptions } from './file-access.js'
import type { ReserveFile } from './reserve-file.js'
import { ReserveState } from './reserve-state.js'
import { SavedMarks } from './saved-marks.js'
import { BrokenStock, Stock } from './stock.js'
import { type Binding, randomId, type Token, TokenLog } from './token-log.js'

export interface CopyGuardOptions extends FileAccessOptions {
  upstream: StoreSource
}

/** A token that is on disk, and that the database has yet to vouch for. */
export interface DrawToken extends Token {
  reserve: string
  member: string
}

export interface Contents {
  stock: Stock
  binding: Binding
  /** Must be called with every draw. */
  issueToken: () => DrawToken
  isInHistory: (draw: DrawToken) => boolean
  /** Changes whenever the file may have, other than by our own use of the stock. */
  version: () => string
}

const UNKNOWN_TOKEN =
  'the database does not know its token: it is an older copy or a clone, or the database was restored'

/**
 * Guards a reserve file: its stock is reachable only while nothing says that it is a copy.
 *
 * A copy made elsewhere has another inode or birth time. An older copy put back, or a cloned disk, gives itself
 * away by its token: the database moves its token along one file's history only, and a draw is released only
 * once it lies on that path.
 */
export class CopyGuard {
  readonly #options: CopyGuardOptions
  readonly #state: ReserveState
  readonly #access: FileAccess
  #identity = ''
  /** Why the stock is broken. The transaction that finds that is rolled back, so the next one discards it. */
  #fault: string | undefined
  /** Our last token in each reserve that the file has held, since a copy of any of them may be put back. */
  #lastTokens = new Map<string, DrawToken>()

  constructor(options: CopyGuardOptions, state: ReserveState) {
    this.#options = options
    this.#state = state
    this.#access = new FileAccess(options, state)
  }

  /** One transaction on the stock. Undefined if the state rules that out, or there is no stock of ours. */
  use<T>(work: (contents: Contents) => T): Promise<T | undefined> {
    return this.#transact((file, log, binding) => {
      if (!binding || !this.#isOurs(file, binding)) return undefined
      const stock = new Stock(file.sqlite, this.#state.levels)
      return work({
        stock,
        binding,
        issueToken: () => this.#issue(log, binding),
        isInHistory: (draw) => log.includes(draw) === true,
        version: () => `${binding.reserve} ${this.#access.closings} ${stock.version()}`,
      })
    })
  }

  /** The marks hold after a discard too, unless the file has come from somewhere else. */
  useMarks<T>(work: (marks: SavedMarks) => T): Promise<T | undefined> {
    return this.#transact((file, _, binding) =>
      binding && this.#isFromElsewhere(binding) ? undefined : work(new SavedMarks(file.sqlite)),
    )
  }

  /** Has the database vouch for the file as it is, or start it afresh. Throws only if the database is out. */
  async verify(signal: AbortSignal): Promise<void> {
    try {
      if (!(await this.#transact((_, __, binding) => binding))) await this.#bind(signal)
      const draw = await this.#transact((_, log, binding) => binding && this.#issue(log, binding))
      if (!draw || !(await this.vouch(draw, signal))) return
      // Only a database that knows its token can show that a new address is the same store's.
      await this.#transact(
        (_, log, binding) => binding?.reserve === draw.reserve && log.relabel(this.#options.upstream.labels),
      )
    } catch (error) {
      // A database that takes claims but will not keep our token rules the reserve out.
      if (!(error instanceof MissingGrant) && !hasCode(error, 'NOT_INITIALIZED')) throw error
      this.#access.setAside(error)
    }
  }

  /** Discards the stock if the database's token is not in this file's history. It writes nothing there. */
  async compare(signal: AbortSignal): Promise<void> {
    const bound = await this.#transact((_, __, binding) => binding)
    const token =
      bound && (await (await this.#options.upstream.tokens(bound.member, signal))?.read(bound.reserve))
    await this.#transact((_, log, binding) => {
      if (token && binding?.reserve === bound?.reserve && !log.knows(token)) this.#discard(log, UNKNOWN_TOKEN)
    })
  }

  /**
   * Whether the draw that added this token may be released. Processes that share the file exchange tokens in
   * any order, so a later token of ours vouches as well.
   */
  async vouch(draw: DrawToken, signal: AbortSignal): Promise<boolean> {
    const table = await this.#options.upstream.tokens(draw.member, signal)
    const withHistory = <T>(work: (log: TokenLog) => T): Promise<T | undefined> => {
      return this.#transact((_, log) => (log.includes(draw) ? work(log) : undefined))
    }
    let known = await withHistory((log) => log.confirmed())
    while (known && known.serial < draw.serial) {
      const before = known
      const current = await table?.swap(draw.reserve, before.token, draw.token)
      known = await withHistory((log) => {
        if (current) log.confirm(current)
        const after = log.confirmed()
        if (after.serial > before.serial) return after
        this.#discard(log, UNKNOWN_TOKEN)
        return undefined
      })
    }
    if (known) this.#state.vouch(draw.reserve)
    return known !== undefined
  }

  close(): void {
    this.#access.close()
  }

  async #bind(signal: AbortSignal): Promise<void> {
    const { upstream } = this.#options
    const table = this.#state.isUsable ? await upstream.tokens(undefined, signal) : undefined
    const store = upstream.id
    if (!table || !store) return
    const [reserve, token] = [randomId(), randomId()]
    await table.create(reserve, token)
    await this.#transact(({ identity }, log, binding) => {
      if (!binding)
        log.bind({ reserve, identity, store, member: table.member, labels: upstream.labels }, token)
    })
  }

  #issue(log: TokenLog, { reserve, member }: Binding): DrawToken {
    const draw = { ...log.extend(), reserve, member }
    this.#lastTokens.set(reserve, draw)
    return draw
  }

  /** Until a database has answered, only its address can say that the stock is from the store that we want. */
  #isOurs(file: ReserveFile, binding: Binding): boolean {
    const sameStore = this.#options.upstream.id !== undefined || this.#isAtSameAddress(binding)
    return sameStore && (file.hasBirthTime || this.#state.everVouched.has(binding.reserve))
  }

  /** A clone of the store, as for staging, has the same ids, so its address and the file are all that differ. */
  #isFromElsewhere(binding: Binding): boolean {
    const hasMoved = this.#options.upstream.has(binding.member) && !this.#isAtSameAddress(binding)
    return hasMoved || binding.identity !== this.#identity
  }

  #isAtSameAddress({ labels }: Binding): boolean {
    return labels.some((label) => this.#options.upstream.labels.includes(label))
  }

  #transact<T>(
    work: (file: ReserveFile, log: TokenLog, binding: Binding | undefined) => T,
  ): Promise<T | undefined> {
    let undo = ignore
    const checked = (file: ReserveFile): T => {
      const [lastTokens, fault] = [new Map(this.#lastTokens), this.#fault]
      undo = () => ([this.#lastTokens, this.#fault] = [lastTokens, this.#fault ?? fault])
      const log = new TokenLog(file.sqlite)
      const binding = log.binding()
      if (binding?.reserve !== this.#state.binding?.reserve) this.#state.levels.clear()
      this.#state.binding = binding
      this.#identity = file.identity
      this.#fault = undefined
      const sign = fault ?? (binding && this.#signOfCopy(log, binding))
      if (sign) this.#discard(log, sign)
      return work(file, log, this.#state.binding)
    }
    return this.#access.transact(checked, (error) => {
      undo()
      undo = ignore
      if (error instanceof BrokenStock) this.#fault = error.message
    })
  }

  #signOfCopy(log: TokenLog, binding: Binding): string | undefined {
    const last = this.#lastTokens.get(binding.reserve)
    if (binding.identity !== this.#identity) return 'it is a copy of another file'
    if (binding.store !== (this.#options.upstream.id ?? binding.store))
      return 'it was filled from another store'
    if (last && log.includes(last) === false) return 'an older copy was put back'
    return undefined
  }

  #discard(log: TokenLog, reason: string): void {
    if (this.#state.binding && this.#isFromElsewhere(this.#state.binding)) log.dropMarks()
    log.discard()
    this.#state.binding = undefined
    this.#state.levels.clear()
    const message = `Discarded the stock of the reserve ${this.#options.path}, because ${reason}.`
    this.#options.emit({ type: 'reserve-discarded', message })
  }
}
