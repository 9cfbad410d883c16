import { IdgenError } from '../../base/errors.js'
import { ByName } from '../../base/input/business-name.js'
import { largest } from '../../base/input/integer.js'
import type {
  BusinessState,
  CheckAllRequest,
  CheckRequest,
  ClaimRequest,
  Segment,
  Terms,
  Verdicts,
} from '../../engine/source.js'
import type { Readable } from '../../format/definition.js'
import type { StoreRow } from '../../row/row.js'
import type { Database } from '../../sql/connection.js'
import type { TokenTable } from '../../sql/tables/reserve.js'
import type { StoreSource } from '../built-in-source.js'
import { DatabaseSource, type DatabaseSourceOptions } from '../database/database-source.js'
import { Failover, refusalOf, refuseMisconfigured } from '../failover.js'
import { MemberHalts } from './member-halts.js'
import { checkOneSet } from './one-set.js'

export interface SetSourceOptions extends Omit<DatabaseSourceOptions, 'database' | 'checkMembership'> {
  databases: Database[]
  attemptMs: number
}

/** Claims from the members of a set. Each row holds its own share, so the order of the list does not matter. */
export class SetSource implements StoreSource {
  readonly label: string
  readonly labels: string[]
  readonly #members: DatabaseSource[]
  readonly #failover: Failover<DatabaseSource>
  readonly #halts = new MemberHalts()
  readonly #floors = new ByName<bigint>()

  constructor(options: SetSourceOptions) {
    this.#members = options.databases.map((database, index) => {
      return new DatabaseSource({
        ...options,
        database,
        checkMembership: (store) => this.#checkMembership(index, store),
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
    const problem = checkOneSet(knownOf(this.#members))
    if (problem) throw problem
  }

  async ping(waiting: AbortSignal): Promise<void> {
    await this.#failover.all((member, signal) => member.ping(signal), waiting)
  }

  async claim(business: string, request: ClaimRequest): Promise<Segment> {
    // A member that an `advance` did not reach would give numbers that the others' floor then drops.
    const floor = this.#floors.get(business)
    const segment = await this.#failover.first(business, request.signal, (member, signal) => {
      return this.#watch(business, member, () => member.claim(business, { ...request, floor, signal }))
    })
    return { ...segment, revoked: this.#halts.membersOf(business) }
  }

  async check(business: string, request: CheckRequest): Promise<BusinessState> {
    const ask = (member: DatabaseSource, signal: AbortSignal): Promise<BusinessState> =>
      this.#watch(business, member, () => member.check(business, { ...request, signal }))
    const { values, complete } = await this.#failover.all(ask, request.signal, business)
    return this.#merge(business, values, complete)
  }

  async checkAll(businesses: string[], request: CheckAllRequest): Promise<Verdicts> {
    const ask = async (member: DatabaseSource, signal: AbortSignal): Promise<Verdicts> => {
      const hear = this.#halts.listenTo(member)
      const verdicts = await member.checkAll(businesses, { ...request, signal })
      // Noted here, so that what a slow member says too late for this check counts in the next.
      verdicts.forEach((verdict, business) => {
        const heard = hear(business, this.#noteFloor(business, verdict))
        if (heard !== verdict) verdicts.set(business, heard)
      })
      return verdicts
    }
    const { values, complete } = await this.#failover.all(ask, request.signal, businesses.join())
    const verdictOn = (business: string): BusinessState | IdgenError => {
      const [states, errors]: [BusinessState[], IdgenError[]] = [[], []]
      for (const verdicts of values) {
        const verdict = verdicts.get(business) as BusinessState | IdgenError
        if (verdict instanceof IdgenError) errors.push(verdict)
        else states.push(verdict)
      }
      return refusalOf(states, errors) ?? this.#merge(business, states, complete)
    }
    return new ByName(businesses.map((business) => [business, verdictOn(business)]))
  }

  async names(waiting: AbortSignal): Promise<{ names: string[]; complete: boolean }> {
    const { values } = await this.#failover.all((member, signal) => member.names(signal), waiting)
    // `register` writes to every member, so any one of them knows every name.
    return { names: values.flatMap((listing) => listing.names), complete: true }
  }

  genes(signal: AbortSignal): Promise<Readable[]> {
    return this.#failover.first('', signal, (member, attempt) => member.genes(attempt))
  }

  async tokens(member: string | undefined, signal: AbortSignal): Promise<TokenTable | undefined> {
    const known = this.#members.find((candidate) => member && candidate.storeRow?.member === member)
    if (known) return known.tokens(member, signal)
    const { values, complete } = await this.#failover.all(async (candidate, attempt) => {
      await candidate.ping(attempt)
      return candidate.tokens(member, signal)
    }, signal)
    const table = values.find(Boolean)
    if (table || complete) return table
    throw new IdgenError('UNREACHABLE', "The member that holds the reserve's token is not answering.")
  }

  has(member: string): boolean {
    return this.#members.some((each) => each.has(member))
  }

  heardAtMs(member?: string): number {
    const counted = this.#members.filter((each) => member === undefined || each.has(member))
    return Math.max(...counted.map((each) => each.heardAtMs()))
  }

  close(): void {
    for (const member of this.#members) member.close()
  }

  #checkMembership(index: number, store: StoreRow): IdgenError | undefined {
    const others = this.#members.filter((_, other) => other !== index)
    return checkOneSet([...knownOf(others), { label: this.labels[index] ?? '', store }])
  }

  #merge(business: string, states: BusinessState[], complete: boolean): BusinessState {
    // An `alter` may be half-way through the members, and no held number may pass the ceiling given here.
    const { definition } = states.reduce((a, b) => (b.definition.ceiling > a.definition.ceiling ? b : a))
    if (
      states.some(
        (state) => state.definition.key && definition.key && state.definition.key !== definition.key,
      )
    ) {
      const reason = `The members of the set have different keys for ${business}, so its IDs could repeat.`
      throw new IdgenError(
        'WRONG_STORE',
        reason,
        'Delete the row that has the wrong key, and run `idgen init --set`.',
      )
    }
    return {
      definition,
      floor: largest(...states.map((state) => state.floor)),
      remaining: states.reduce((sum, state) => sum + state.remaining, 0n),
      burnPerDay: states.reduce((sum, state) => sum + (state.burnPerDay ?? 0), 0) || undefined,
      storeTimeMs: states[0]?.storeTimeMs,
      partial: !complete,
      revoked: this.#halts.membersOf(business),
    }
  }

  async #watch<T extends Terms>(
    business: string,
    member: DatabaseSource,
    call: () => Promise<T>,
  ): Promise<T> {
    const hear = this.#halts.listenTo(member)
    const news = await call().catch((error: unknown) =>
      error instanceof IdgenError ? error : Promise.reject(error),
    )
    const verdict = hear(business, this.#noteFloor(business, news))
    if (verdict instanceof IdgenError) throw verdict
    return verdict
  }

  #noteFloor<T extends Terms | IdgenError>(business: string, news: T): T {
    if (!(news instanceof IdgenError))
      this.#floors.set(business, largest(news.floor, this.#floors.get(business) ?? 0n))
    return news
  }
}

function knownOf(members: DatabaseSource[]): { label: string; store: StoreRow }[] {
  return members.flatMap(({ label, storeRow }) => (storeRow ? [{ label, store: storeRow }] : []))
}
