import { isLocked } from '../database/sqlite-errors.js'
import type { Clock } from '../engine/clock.js'
import type { Emit } from '../engine/events.js'
import { hasCode, IdgenError, messageOf } from '../errors.js'
import type { DatabaseStore } from '../store/store.js'
import { type Binding, Lineage, randomId, type Token } from './lineage.js'
import type { ReserveFile } from './reserve-file.js'
import { Stock } from './stock.js'

export interface CustodianOptions {
  path: string
  openFile: () => ReserveFile
  upstream: DatabaseStore
  clock: Clock
  emit: Emit
}

/** A token that is on disk, and that the database has yet to vouch for. */
export interface Ticket extends Token {
  reserve: string
  member: string
}

export interface Contents {
  stock: Stock
  binding: Binding
  /** Must be called with every draw. */
  issueTicket: () => Ticket
  isInHistory: (ticket: Ticket) => boolean
}

const UNKNOWN_TOKEN =
  'the database does not know its token: it is an older copy or a clone, or the database was restored'
const FIRST_SET_ASIDE_MS = 5000
const LONGEST_SET_ASIDE_MS = 3_600_000

/**
 * Guards a reserve file: its stock is reachable only while nothing says that it is a copy.
 *
 * A copy made elsewhere has another identity. An older copy put back, or a cloned disk, gives itself away by
 * its token: the database moves its token along one file's history only, and a draw is released only once it
 * lies on that path.
 */
export class Custodian {
  readonly #options: CustodianOptions
  #file: ReserveFile | undefined
  #closed = false
  #asideUntilMs = -Infinity
  #asideMs = FIRST_SET_ASIDE_MS
  #binding: Binding | undefined
  #lastTicket: Ticket | undefined
  /** The reserve whose latest exchange with the database went well, and the one that ever did. */
  #vouchedNow: string | undefined
  #vouchedOnce: string | undefined

  constructor(options: CustodianOptions) {
    this.#options = options
  }

  /** As of the last use of the file. */
  get binding(): Binding | undefined {
    return this.#binding
  }

  get isAvailable(): boolean {
    return !this.#closed && this.#options.clock.elapsed() >= this.#asideUntilMs
  }

  get isVouchedFor(): boolean {
    return this.isAvailable && this.#binding !== undefined && this.#binding.reserve === this.#vouchedNow
  }

  /** One transaction on the stock. Undefined if there is no stock of ours, or the file fails. */
  use<T>(work: (contents: Contents) => T): T | undefined {
    return this.#transact((file, lineage, binding) => {
      if (!binding || !this.#isOurs(file, binding)) return undefined
      return work({
        stock: new Stock(file.sqlite),
        binding,
        issueTicket: () => this.#issue(lineage, binding),
        isInHistory: (ticket) => lineage.includes(ticket) === true,
      })
    })
  }

  /** The marks hold even in a copy, or after a discard. */
  useMarks<T>(work: (stock: Pick<Stock, 'marks' | 'raiseMark'>) => T): T | undefined {
    return this.#transact((file) => work(new Stock(file.sqlite)))
  }

  /** Has the database vouch for the file as it is, or start it afresh. Throws only if the database is out. */
  async verify(signal: AbortSignal): Promise<void> {
    if (!this.#transact((_, __, binding) => binding)) await this.#excusing(() => this.#bind(signal))
    const ticket = this.#transact((_, lineage, binding) => {
      if (binding) lineage.relabel(this.#options.upstream.labels)
      return binding && this.#issue(lineage, binding)
    })
    if (ticket) await this.vouch(ticket, signal)
  }

  /** Discards the stock if the database's token is not in this file's history. It writes nothing there. */
  async compare(signal: AbortSignal): Promise<void> {
    const bound = this.#transact((_, __, binding) => binding)
    const token =
      bound && (await (await this.#options.upstream.tokens(bound.member, signal))?.read(bound.reserve))
    this.#transact((_, lineage, binding) => {
      if (token && binding?.reserve === bound?.reserve && !lineage.knows(token))
        this.#discard(lineage, UNKNOWN_TOKEN)
    })
  }

  /** Whether the draw behind `ticket` may be released. Throws only if the database is out. */
  async vouch(ticket: Ticket, signal: AbortSignal): Promise<boolean> {
    const vouched = (await this.#excusing(() => this.#exchange(ticket, signal))) ?? false
    if (vouched) this.#vouchedNow = this.#vouchedOnce = ticket.reserve
    return vouched
  }

  /** Keeps the stock for an outage only, until `verify` succeeds again. */
  distrust(): void {
    this.#vouchedNow = undefined
  }

  close(): void {
    this.#closed = true
    this.#file?.sqlite.close()
  }

  /** Processes that share the file exchange tokens in any order, so a later token of ours vouches as well. */
  async #exchange(ticket: Ticket, signal: AbortSignal): Promise<boolean> {
    const table = await this.#options.upstream.tokens(ticket.member, signal)
    const withHistory = <T>(work: (lineage: Lineage) => T): T | undefined => {
      return this.#transact((_, lineage) => (lineage.includes(ticket) ? work(lineage) : undefined))
    }
    let known = withHistory((lineage) => lineage.confirmed())
    while (known && known.serial < ticket.serial) {
      const before = known
      const current = await table?.swap(ticket.reserve, before.token, ticket.token)
      known = withHistory((lineage) => {
        if (current) lineage.confirm(current)
        const after = lineage.confirmed()
        if (after.serial > before.serial) return after
        this.#discard(lineage, UNKNOWN_TOKEN)
        return undefined
      })
    }
    return known !== undefined
  }

  async #bind(signal: AbortSignal): Promise<void> {
    const { upstream } = this.#options
    const table = this.isAvailable ? await upstream.tokens(undefined, signal) : undefined
    const store = upstream.id
    if (!table || !store) return
    const [reserve, token] = [randomId(), randomId()]
    await table.create(reserve, token)
    this.#transact(({ identity }, lineage, binding) => {
      if (!binding)
        lineage.bind({ reserve, identity, store, member: table.member, labels: upstream.labels }, token)
    })
  }

  #issue(lineage: Lineage, { reserve, member }: Binding): Ticket {
    return (this.#lastTicket = { ...lineage.extend(), reserve, member })
  }

  /** Until a database has answered, only its address can say that the stock is from the store that we want. */
  #isOurs(file: ReserveFile, binding: Binding): boolean {
    const { id, labels } = this.#options.upstream
    const sameStore = id !== undefined || binding.labels.some((label) => labels.includes(label))
    return sameStore && (file.hasBirthTime || this.#vouchedOnce === binding.reserve)
  }

  #transact<T>(
    work: (file: ReserveFile, lineage: Lineage, binding: Binding | undefined) => T,
  ): T | undefined {
    if (!this.isAvailable) return undefined
    const lastTicket = this.#lastTicket
    try {
      const file = (this.#file ??= this.#options.openFile())
      return file.sqlite.transaction(() => {
        const lineage = new Lineage(file.sqlite)
        const binding = (this.#binding = lineage.binding())
        const doubt = binding && this.#doubt(file, lineage, binding)
        if (doubt) this.#discard(lineage, doubt)
        return work(file, lineage, this.#binding)
      })
    } catch (error) {
      this.#lastTicket = lastTicket
      this.#setAside(error)
      return undefined
    }
  }

  #doubt(file: ReserveFile, lineage: Lineage, binding: Binding): string | undefined {
    const last = this.#lastTicket
    if (binding.identity !== file.identity) return 'it is a copy of another file'
    if (binding.store !== (this.#options.upstream.id ?? binding.store))
      return 'it was filled from another store'
    if (last?.reserve === binding.reserve && lineage.includes(last) === false)
      return 'an older copy was put back'
    return undefined
  }

  #discard(lineage: Lineage, reason: string): void {
    lineage.discard()
    this.#binding = undefined
    const message = `Discarded the stock of the reserve ${this.#options.path}, because ${reason}.`
    this.#options.emit({ type: 'reserve-discarded', message })
  }

  /** A database that answers but will not keep our token, for want of a grant say, rules the reserve out. */
  async #excusing<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof IdgenError) || hasCode(error, 'UNREACHABLE', 'BUSY', 'CLOSED')) throw error
      this.#setAside(error)
      return undefined
    }
  }

  /** The pause grows, because each failed attempt to fill a full disk strands a claim. */
  #setAside(error: unknown): void {
    const { path, clock, emit } = this.#options
    const locked = isLocked(error)
    this.#file?.sqlite.close()
    this.#file = this.#vouchedNow = undefined
    this.#asideUntilMs = clock.elapsed() + (locked ? 1000 : this.#asideMs)
    if (!locked) this.#asideMs = Math.min(LONGEST_SET_ASIDE_MS, this.#asideMs * 2)
    const advice =
      error instanceof IdgenError || locked
        ? ''
        : ' Check its path and disk space; delete it if it is corrupt.'
    const cause = messageOf(error).replace(/\.$/, '')
    const message = `Cannot use the reserve ${path}: ${cause}.${advice} Meanwhile IDs come straight from the database.`
    emit({ type: 'reserve-failed', message })
  }
}
