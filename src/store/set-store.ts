import type { Database } from '../database/database.js'
import type { BusinessState, CheckRequest, ClaimRequest, Segment, Standing } from '../engine/source.js'
import { hasCode, IdgenError } from '../errors.js'
import { largest } from '../input/integer.js'
import { Failover, refuseMisconfigured } from './failover.js'
import { SqlStore, type SqlStoreOptions } from './sql-store.js'
import { checkOneSet, type StoreRow } from './store-row.js'
import type { DatabaseStore, TokenTable } from './store.js'

export interface SetStoreOptions extends Omit<SqlStoreOptions, 'database' | 'objection'> {
  databases: Database[]
  attemptMs: number
}

/** Claims from the members of a set. Each row holds its own share, so the order of the list does not matter. */
export class SetStore implements DatabaseStore {
  readonly label: string
  readonly labels: string[]
  readonly #members: SqlStore[]
  readonly #failover: Failover<SqlStore>
  /** The members on which each business was halted at the last contact. */
  readonly #halts = new Map<string, Set<string>>()
  readonly #floors = new Map<string, bigint>()

  constructor(options: SetStoreOptions) {
    this.#members = options.databases.map((database, index) => {
      return new SqlStore({
        ...options,
        database,
        objection: (store) => this.#objection(index, store),
      })
    })
    this.labels = this.#members.map((member) => member.label)
    this.label = this.labels.join(' and ')
    this.#failover = new Failover({ ...options, targets: this.#members })
  }

  get id(): string | undefined {
    return this.#members.find((member) => member.id)?.id
  }

  async open(): Promise<void> {
    refuseMisconfigured(await this.#failover.all((member, signal) => member.open(signal)))
    const problem = checkOneSet(identitiesOf(this.#members))
    if (problem) throw problem
  }

  async ping(): Promise<void> {
    await this.#failover.all((member, signal) => member.ping(signal))
  }

  async claim(business: string, request: ClaimRequest): Promise<Segment> {
    // A member that an `advance` did not reach would give numbers that the others' floor then drops.
    const floor = this.#floors.get(business.toLowerCase())
    const segment = await this.#failover.first(business.toLowerCase(), request.signal, (member, signal) => {
      return this.#watch(business, member, member.claim(business, { ...request, floor, signal }))
    })
    return { ...segment, revoked: this.#revoked(business) }
  }

  async check(business: string, request: CheckRequest): Promise<BusinessState> {
    const { values, complete } = await this.#failover.all((member, signal) => {
      return this.#watch(business, member, member.check(business, { ...request, signal }))
    })
    // An `alter` may be half-way through the members, and no held number may pass the ceiling given here.
    const { definition } = values.reduce((a, b) => (b.definition.ceiling > a.definition.ceiling ? b : a))
    return {
      definition,
      floor: largest(...values.map((state) => state.floor)),
      remaining: values.reduce((sum, state) => sum + state.remaining, 0n),
      partial: !complete,
      revoked: this.#revoked(business),
    }
  }

  async names(): Promise<{ names: string[]; complete: boolean }> {
    const { values } = await this.#failover.all((member, signal) => member.names(signal))
    // `register` writes to every member, so any one of them knows every name.
    return { names: values.flatMap((listing) => listing.names), complete: true }
  }

  async tokens(member: string | undefined, signal: AbortSignal): Promise<TokenTable | undefined> {
    const known = this.#members.find((candidate) => member && candidate.identity?.member === member)
    if (known) return known.tokens(member, signal)
    const { values, complete } = await this.#failover.all(async (candidate, attempt) => {
      await candidate.ping(attempt)
      return candidate.tokens(member, signal)
    })
    const table = values.find(Boolean)
    if (table || complete) return table
    throw new IdgenError('UNREACHABLE', "The member that holds the reserve's token is not answering.")
  }

  progress(member?: string): number {
    const counted = this.#members.filter((each) => member === undefined || each.identity?.member === member)
    return counted.reduce((sum, each) => sum + each.progress(), 0)
  }

  close(): void {
    for (const member of this.#members) member.close()
  }

  #objection(index: number, store: StoreRow): IdgenError | undefined {
    const others = this.#members.filter((_, other) => other !== index)
    return checkOneSet([...identitiesOf(others), { label: this.labels[index] ?? '', store }])
  }

  async #watch<T extends Standing>(business: string, member: SqlStore, call: Promise<T>): Promise<T> {
    const key = business.toLowerCase()
    try {
      const result = await call
      this.#floors.set(key, largest(result.floor, this.#floors.get(key) ?? 0n))
      this.#halts.get(key)?.delete(member.identity?.member ?? '')
      return result
    } catch (error) {
      if (hasCode(error, 'HALTED') && member.identity) {
        this.#halts.set(key, (this.#halts.get(key) ?? new Set<string>()).add(member.identity.member))
      }
      throw error
    }
  }

  #revoked(business: string): string[] {
    return [...(this.#halts.get(business.toLowerCase()) ?? [])]
  }
}

function identitiesOf(members: SqlStore[]): { label: string; store: StoreRow }[] {
  return members.flatMap(({ label, identity }) => (identity ? [{ label, store: identity }] : []))
}
