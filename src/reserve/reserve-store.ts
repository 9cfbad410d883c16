/**
 * The tier between the database and memory.
 *
 *   online:  ask the database about the business, draw from the file, have the database vouch for the draw.
 *            If the file cannot serve the whole claim, it comes straight from the database.
 *   outage:  draws come from the file alone, until the link has the database back.
 */
import { sleep } from '../engine/clock.js'
import { withDeadline } from '../engine/deadline.js'
import { ignore } from '../engine/events.js'
import { countFor } from '../engine/run.js'
import type { BusinessState, CheckRequest, ClaimRequest, Run, Segment, Standing } from '../engine/source.js'
import { hasCode, IdgenError } from '../errors.js'
import { largest } from '../input/integer.js'
import type { ListingStore } from '../store/store.js'
import { Custodian, type CustodianOptions, type Ticket } from './custodian.js'
import { isOutage, Link, QUICK_MS } from './link.js'
import { TopUp } from './top-up.js'

export interface ReserveStoreOptions extends CustodianOptions {
  size: number | undefined
  attemptMs: number
}

export class ReserveStore implements ListingStore {
  readonly label: string
  readonly #options: ReserveStoreOptions
  readonly #custodian: Custodian
  readonly #link: Link
  readonly #topUps = new Map<string, TopUp>()
  /** The reserves that gave numbers in an outage, and their stores. */
  readonly #unvouched = new Map<string, string>()

  constructor(options: ReserveStoreOptions) {
    this.label = options.upstream.label
    this.#options = options
    this.#custodian = new Custodian(options)
    const onVerified = (): void => this.#topUps.forEach((topUp) => void topUp.kick())
    this.#link = new Link({ ...options, custodian: this.#custodian, onVerified })
  }

  get id(): string | undefined {
    return this.#options.upstream.id ?? this.#custodian.binding?.store
  }

  progress(): number {
    return this.#options.upstream.progress()
  }

  /** The numbers in stock, of one business or of all. */
  level(business?: string): number {
    return this.#custodian.use(({ stock }) => stock.level(business)) ?? 0
  }

  /** More patient than a draw is: a start is when a restored copy is most likely to turn up. */
  async open(signal: AbortSignal): Promise<void> {
    const { upstream } = this.#options
    try {
      await this.#link.call({ signal, silenceMs: Infinity }, (attempt) => this.#link.reconnect(attempt))
    } catch (error) {
      if (isOutage(error) && this.#link.hasAnswered && upstream.labels.length > 1) return
      if (!this.#custodian.use(() => true)) throw error
      this.#link.excuse(error, signal)
    }
  }

  /** Rejects while the database is out. */
  async ping(signal: AbortSignal): Promise<void> {
    if (this.#link.outage) throw this.#link.outage
    await this.#link
      .call({ signal, silenceMs: Infinity }, (attempt) => this.#options.upstream.ping(attempt))
      .catch((error: unknown) => Promise.reject(this.#link.excuse(error, signal)))
  }

  claim(business: string, request: ClaimRequest): Promise<Segment> {
    const topUp = this.#topUpOf(business)
    const online = (): Promise<Segment> => this.#claimOnline(business, request, topUp)
    return this.#serve(business, request, online, () => this.#drawAlone(business, request))
  }

  check(business: string, request: CheckRequest): Promise<BusinessState> {
    const online = async (): Promise<BusinessState> => {
      const state = await this.#ask(business, request, (asked) => this.#checkUpstream(business, asked))
      void this.#topUps.get(business.toLowerCase())?.kick(state)
      return { ...state, remaining: state.remaining + BigInt(this.level(business)) }
    }
    return this.#serve(business, request, online, () => {
      const standing = this.#custodian.use(({ stock }) => stock.standing(business))
      return standing && { ...standing, remaining: BigInt(this.level(business)), partial: true }
    })
  }

  async names(signal: AbortSignal): Promise<{ names: string[]; complete: boolean }> {
    const { upstream } = this.#options
    try {
      if (!this.#link.outage)
        return await this.#ask(undefined, { signal }, (asked) => upstream.names(asked.signal))
    } catch (error) {
      this.#link.excuse(error, signal)
    }
    return { names: this.#custodian.use(({ stock }) => stock.names()) ?? [], complete: false }
  }

  /** One transaction and no retry: after a failure there is no telling whether the numbers are on disk. */
  putBack(business: string, runs: Run[]): void {
    if (this.#storeChanged()) return
    this.#custodian.use(({ stock, binding }) => {
      const ours = runs.filter((run) => (run.reserve ?? binding.reserve) === binding.reserve)
      for (const run of ours) stock.add(business, run)
    })
  }

  async close(): Promise<void> {
    this.#link.stop()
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
    this.#link.probe()
    let answer = this.#link.outage && alone()
    try {
      answer ??= await online()
    } catch (error) {
      const { code, message } = this.#link.excuse(error, signal)
      answer = alone()
      if (!answer) throw new IdgenError(code, `The reserve has no numbers of ${business}.`, message)
    }
    if (this.#storeChanged()) {
      throw new IdgenError('WRONG_STORE', `${this.label} is not the store that this process's IDs came from.`)
    }
    const discarded = [...this.#unvouched.keys()].filter((id) => id !== this.#custodian.binding?.reserve)
    return { ...answer, revoked: [...(answer.revoked ?? []), ...discarded] }
  }

  async #claimOnline(business: string, request: ClaimRequest, topUp: TopUp): Promise<Segment> {
    const state = await this.#ask(business, request, (asked) => this.#checkUpstream(business, asked))
    const isStocked = (): boolean => this.level(business) >= countFor(request, state.definition)
    const filling = topUp.kick(state)
    if (filling && !isStocked()) await Promise.race([filling, sleep(this.#options.clock, QUICK_MS)])
    try {
      const drawn = isStocked() && (await this.#drawVouched(business, request))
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

  async #checkUpstream(business: string, request: CheckRequest): Promise<BusinessState> {
    const { upstream } = this.#options
    const state = await this.#heedingHalts(business, request, (marked) => upstream.check(business, marked))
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
    const marks = new Map(this.#custodian.useMarks((stock) => stock.marks(business)))
    for (const [member, mark] of request.marks ?? [])
      marks.set(member, largest(mark, marks.get(member) ?? 0n))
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
    const custodian = this.#custodian
    const drawn = custodian.isVouchedFor && !request.signal.aborted && this.#draw(business, request)
    if (!drawn) return undefined
    const { segment, ticket } = drawn
    const limits = { signal: request.signal, silenceMs: QUICK_MS, member: ticket.member }
    if (await this.#link.call(limits, (signal) => custodian.vouch(ticket, signal)).catch(ignore))
      return segment
    custodian.distrust()
    custodian.use(({ stock, isInHistory }) => isInHistory(ticket) && stock.add(business, segment))
    this.#link.probe()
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

  /** A call to the database, given up sooner if there is stock to fall back on. */
  #ask<R extends CheckRequest, T>(
    business: string | undefined,
    request: R,
    call: (asked: R) => Promise<T>,
  ): Promise<T> {
    const silenceMs = this.level(business) > 0 ? QUICK_MS : Infinity
    return this.#link.call({ signal: request.signal, silenceMs }, (signal) => call({ ...request, signal }))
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
        isOnline: () => !this.#link.outage,
        check: (request) => this.#checkUpstream(business, request),
        claim: (request) => this.#claimUpstream(business, request),
      })
    this.#topUps.set(key, topUp)
    return topUp
  }
}
