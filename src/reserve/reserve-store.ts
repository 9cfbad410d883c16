/**
 * The tier between the database and memory.
 *
 *   online:  ask the database about the business, draw from the file, have the database vouch for the draw.
 *            If the file cannot serve the whole claim, it comes straight from the database.
 *   outage:  the database missed a short deadline. Draws come from the file alone, while a probe waits for it.
 */
import { sleep } from '../engine/clock.js'
import { withDeadline } from '../engine/deadline.js'
import { ignore } from '../engine/events.js'
import { RefillScheduler } from '../engine/refill-scheduler.js'
import { countFor } from '../engine/run.js'
import type {
  BusinessState,
  CheckRequest,
  ClaimRequest,
  Marks,
  Run,
  Segment,
  Standing,
} from '../engine/source.js'
import { hasCode, IdgenError } from '../errors.js'
import { largest } from '../input/integer.js'
import type { ListingStore } from '../store/store.js'
import { Custodian, type CustodianOptions, type Ticket } from './custodian.js'
import { TopUp } from './top-up.js'

export interface ReserveStoreOptions extends CustodianOptions {
  size: number | undefined
  attemptMs: number
}

/** How long the database may take, when there is stock to fall back on, before it counts as down. */
const QUICK_MS = 500

export class ReserveStore implements ListingStore {
  readonly label: string
  readonly #options: ReserveStoreOptions
  readonly #custodian: Custodian
  readonly #probe: RefillScheduler<void>
  readonly #topUps = new Map<string, TopUp>()
  /** The reserves that gave numbers in an outage, and their stores. */
  readonly #unvouched = new Map<string, string>()
  #outage: IdgenError | undefined

  constructor(options: ReserveStoreOptions) {
    this.label = options.upstream.label
    this.#options = options
    this.#custodian = new Custodian(options)
    this.#probe = new RefillScheduler({
      ...options,
      label: this.label,
      wanted: () =>
        this.#outage !== undefined || (this.#custodian.isAvailable && !this.#custodian.isVouchedFor),
      fetch: (signal) => this.#reconnect(signal),
      accept: () => this.#topUps.forEach((topUp) => void topUp.kick()),
      fail: (error) => {
        // The database answers, so callers should hear what it says.
        if (!isOutage(error)) this.#setOutage(undefined)
      },
    })
  }

  get id(): string | undefined {
    return this.#options.upstream.id ?? this.#custodian.binding?.store
  }

  /** The numbers in stock, of one business or of all. */
  level(business?: string): number {
    return this.#custodian.use(({ stock }) => stock.level(business)) ?? 0
  }

  async open(signal: AbortSignal): Promise<void> {
    try {
      await this.#within(Infinity, signal, (attempt) => this.#reconnect(attempt))
    } catch (error) {
      if (!isOutage(error)) throw error
      if (this.#options.upstream.id && this.#options.upstream.labels.length > 1) return
      if (!this.#custodian.use(() => true)) throw error
      this.#setOutage(error)
    }
  }

  claim(business: string, request: ClaimRequest): Promise<Segment> {
    return this.#serve(
      business,
      request,
      () => this.#claimOnline(business, request),
      () => this.#drawAlone(business, request),
    )
  }

  check(business: string, request: CheckRequest): Promise<BusinessState> {
    return this.#serve(
      business,
      request,
      async () => {
        const state = await this.#checkOnline(business, request)
        void this.#topUps.get(business.toLowerCase())?.kick(state)
        return { ...state, remaining: state.remaining + BigInt(this.level(business)) }
      },
      () => {
        const standing = this.#custodian.use(({ stock }) => stock.standing(business))
        return standing && { ...standing, remaining: BigInt(this.level(business)), partial: true }
      },
    )
  }

  async names(signal: AbortSignal): Promise<{ names: string[]; complete: boolean }> {
    try {
      if (!this.#outage)
        return await this.#within(QUICK_MS, signal, (attempt) => this.#options.upstream.names(attempt))
    } catch (error) {
      if (!isOutage(error)) throw error
    }
    return { names: this.#custodian.use(({ stock }) => stock.names()) ?? [], complete: false }
  }

  /** One transaction and no retry: after a failure there is no telling whether the numbers are on disk. */
  putBack(business: string, runs: Run[]): void {
    if (this.#storeChanged()) return
    this.#custodian.use(({ stock, binding }) => {
      for (const run of runs)
        if ((run.reserve ?? binding.reserve) === binding.reserve) stock.add(business, run)
    })
  }

  async close(): Promise<void> {
    this.#probe.stop()
    const topUps = [...this.#topUps.values()]
    const inFlight = topUps.flatMap((topUp) => topUp.finish() ?? [])
    const deadline = { clock: this.#options.clock, timeoutMs: QUICK_MS, label: this.label, keepAlive: true }
    await withDeadline(deadline, () => Promise.all(inFlight)).catch(ignore)
    for (const topUp of topUps) topUp.stop()
    this.#custodian.close()
    await this.#options.upstream.close()
  }

  async #serve<T extends Standing>(
    business: string,
    { signal }: CheckRequest,
    online: () => Promise<T>,
    alone: () => T | undefined,
  ): Promise<T> {
    void this.#probe.kick()
    let answer = this.#outage && alone()
    try {
      answer ??= await online()
    } catch (error) {
      if (!isOutage(error) || signal.aborted) throw error
      this.#setOutage(error)
      answer = alone()
      if (!answer)
        throw new IdgenError(error.code, `The reserve has no numbers of ${business}.`, error.message)
    }
    if (this.#storeChanged()) {
      throw new IdgenError('WRONG_STORE', `${this.label} is not the store that this process's IDs came from.`)
    }
    const discarded = [...this.#unvouched.keys()].filter(
      (reserve) => reserve !== this.#custodian.binding?.reserve,
    )
    return { ...answer, revoked: [...(answer.revoked ?? []), ...discarded] }
  }

  async #claimOnline(business: string, request: ClaimRequest): Promise<Segment> {
    const state = await this.#checkOnline(business, request)
    const count = countFor(request, state.definition)
    const topUp = this.#topUpOf(business)
    const filling = topUp.kick(state)
    if (filling && this.level(business) < count)
      await Promise.race([filling, sleep(this.#options.clock, QUICK_MS)])
    try {
      const drawn = this.level(business) >= count && (await this.#drawVouched(business, request))
      return drawn || (await this.#ask(business, request, (asked) => this.#claimUpstream(business, asked)))
    } catch (error) {
      const rest =
        (isOutage(error) || hasCode(error, 'EXHAUSTED')) && (await this.#drawVouched(business, request))
      if (rest) return rest
      throw error
    } finally {
      void topUp.kick()
    }
  }

  async #checkOnline(business: string, request: CheckRequest): Promise<BusinessState> {
    const state = await this.#ask(business, request, (asked) => {
      return this.#heedingHalts(business, asked, (marked) => this.#options.upstream.check(business, marked))
    })
    this.#custodian.use(({ stock }) => stock.note(state))
    return state
  }

  async #claimUpstream(business: string, request: ClaimRequest): Promise<Segment> {
    const { upstream } = this.#options
    const segment = await this.#heedingHalts(business, request, (marked) => upstream.claim(business, marked))
    this.#custodian.useMarks((stock) => stock.raiseMark(business, segment))
    return segment
  }

  /** Sends the file's marks along, and gives up the stock of a business that turns out to be halted or gone. */
  async #heedingHalts<R extends CheckRequest, T>(
    business: string,
    request: R,
    call: (marked: R) => Promise<T>,
  ): Promise<T> {
    const marks = mergeMarks(
      this.#custodian.useMarks((stock) => stock.marks(business)),
      request.marks,
    )
    try {
      return await call({ ...request, marks })
    } catch (error) {
      if (hasCode(error, 'HALTED', 'UNKNOWN_BUSINESS', 'WRONG_STORE')) {
        this.#custodian.use(({ stock }) => stock.forget(business))
      }
      throw error
    }
  }

  async #drawVouched(business: string, request: ClaimRequest): Promise<Segment | undefined> {
    const drawn = this.#custodian.isVouchedFor && !request.signal.aborted && this.#draw(business, request)
    if (!drawn) return undefined
    const { segment, ticket } = drawn
    const vouched = await this.#within(QUICK_MS, request.signal, (signal) =>
      this.#custodian.vouch(ticket, signal),
    ).catch(ignore)
    if (vouched) return segment
    this.#custodian.distrust()
    this.putBack(business, [{ ...segment, reserve: ticket.reserve }])
    void this.#probe.kick()
    return undefined
  }

  #drawAlone(business: string, request: ClaimRequest): Segment | undefined {
    const drawn = this.#draw(business, request)
    if (!drawn) return undefined
    this.#unvouched.set(drawn.ticket.reserve, drawn.store)
    return { ...drawn.segment, reserve: drawn.ticket.reserve }
  }

  /** When this returns, the draw is on disk. */
  #draw(
    business: string,
    request: ClaimRequest,
  ): { segment: Segment; ticket: Ticket; store: string } | undefined {
    return this.#custodian.use(({ stock, binding, issueTicket }) => {
      const standing = stock.standing(business)
      const run = standing && stock.draw(business, countFor(request, standing.definition))
      return run && { segment: { ...standing, ...run }, ticket: issueTicket(), store: binding.store }
    })
  }

  /** A call to the database, cut short if there is stock to fall back on. */
  #ask<R extends CheckRequest, T>(business: string, request: R, call: (asked: R) => Promise<T>): Promise<T> {
    const timeoutMs = this.level(business) > 0 ? QUICK_MS : Infinity
    return this.#within(timeoutMs, request.signal, (signal) => call({ ...request, signal }))
  }

  /** Ends before the caller's own attempt does, to leave time for a draw. */
  #within<T>(timeoutMs: number, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { clock, attemptMs } = this.#options
    return withDeadline(
      { clock, timeoutMs: Math.min(timeoutMs, attemptMs * 0.9), label: this.label, signal },
      work,
    )
  }

  async #reconnect(signal: AbortSignal): Promise<void> {
    const { upstream } = this.#options
    await upstream.open(signal)
    // In a set, the member with our token may be the one that is down. The others then serve us directly.
    if (upstream.labels.length > 1) this.#setOutage(undefined)
    await this.#custodian.verify(signal)
    this.#setOutage(undefined)
  }

  #setOutage(outage: IdgenError | undefined): void {
    const changed = !outage !== !this.#outage
    this.#outage = outage
    if (!changed) return
    const { emit } = this.#options
    if (outage) emit({ type: 'database-down', message: `${outage.reason} Drawing on the reserve.` })
    else emit({ type: 'database-up', message: `${this.label} is answering again.` })
    if (outage) void this.#probe.kick()
  }

  #storeChanged(): boolean {
    return [...this.#unvouched.values()].some((store) => store !== (this.#options.upstream.id ?? store))
  }

  #topUpOf(business: string): TopUp {
    const key = business.toLowerCase()
    const topUp =
      this.#topUps.get(key) ??
      new TopUp({
        ...this.#options,
        business,
        label: this.label,
        custodian: this.#custodian,
        isOnline: () => !this.#outage,
        claim: (request) => this.#claimUpstream(business, request),
      })
    this.#topUps.set(key, topUp)
    return topUp
  }
}

function isOutage(error: unknown): error is IdgenError {
  return hasCode(error, 'UNREACHABLE', 'BUSY')
}

function mergeMarks(own: Marks | undefined, passed: Marks | undefined): Marks {
  const marks = new Map(own)
  for (const [member, mark] of passed ?? []) marks.set(member, largest(mark, marks.get(member) ?? 0n))
  return marks
}
