/**
 * The tier between the database and memory.
 *
 *   online:  ask the database about the business, draw from the file, have the database vouch for the draw.
 *            If the file cannot serve the whole claim, it comes straight from the database.
 *   outage:  draws come from the file alone, until the database is back.
 */
import { sleep } from '../../base/clock.js'
import { letFinish } from '../../base/deadline.js'
import { IdgenError, isOutage, isTransient, meaningOf } from '../../base/errors.js'
import { ByName } from '../../base/input/business-name.js'
import { countFor } from '../../engine/run.js'
import type {
  BusinessState,
  CheckAllRequest,
  CheckRequest,
  ClaimRequest,
  Run,
  Segment,
  Terms,
  Verdicts,
} from '../../engine/source.js'
import { type Readable, withoutKey } from '../../format/definition.js'
import type { ServableSource } from '../built-in-source.js'
import { CopyGuard, type CopyGuardOptions } from './copy-guard.js'
import { Draws } from './draws.js'
import { NotedUpstream } from './noted-upstream.js'
import { OutageDetector, QUICK_MS } from './outage-detector.js'
import { ReserveState } from './reserve-state.js'
import { TopUp } from './top-up.js'

export interface ReserveSourceOptions extends CopyGuardOptions {
  size: number | undefined
  attemptMs: number
}

export class ReserveSource implements ServableSource {
  readonly label: string
  readonly #options: ReserveSourceOptions
  readonly #guard: CopyGuard
  readonly #upstream: NotedUpstream
  readonly #detector: OutageDetector
  readonly #draws: Draws
  readonly #topUps = new ByName<TopUp>()
  readonly #state: ReserveState

  constructor(options: ReserveSourceOptions) {
    this.label = options.upstream.label
    this.#options = options
    this.#state = new ReserveState(options.clock)
    this.#guard = new CopyGuard(options, this.#state)
    this.#upstream = new NotedUpstream(options.upstream, this.#guard, options.clock)
    const onVerified = (): void => this.#topUps.forEach((topUp) => void topUp.kick())
    this.#detector = new OutageDetector({ ...options, guard: this.#guard, state: this.#state, onVerified })
    this.#draws = new Draws({
      clock: options.clock,
      guard: this.#guard,
      state: this.#state,
      detector: this.#detector,
      periods: this.#upstream.periods,
    })
  }

  get id(): string | undefined {
    return this.#options.upstream.id ?? this.#state.binding?.store
  }

  heardAtMs(): number {
    return this.#options.upstream.heardAtMs()
  }

  /** The numbers in stock, of one business or of all, as last seen. */
  reserved(business?: string): number {
    const { isUsable, levels } = this.#state
    if (!isUsable) return 0
    return business
      ? (levels.get(business) ?? 0)
      : [...levels.values()].reduce((sum, level) => sum + level, 0)
  }

  isReserveBroken(): boolean {
    return this.#state.isBroken
  }

  /** More patient than a draw is: a start is when a restored copy is most likely to turn up. */
  async open(signal: AbortSignal): Promise<void> {
    const readLevels = (): Promise<boolean | undefined> =>
      this.#guard.use(({ stock }) => (stock.readLevels(), true))
    try {
      await this.#detector.call({ signal, silenceMs: Infinity }, (attempt) =>
        this.#detector.reconnect(attempt),
      )
      await readLevels()
    } catch (error) {
      if (isOutage(error) && this.#detector.hasAnswered && this.#options.upstream.labels.length > 1) return
      // A wrong setting is put up with only while there is stock to serve from.
      if (!(await readLevels()) || (!isTransient(error) && this.reserved() === 0)) throw error
      this.#detector.noteOutage(error, signal)
    }
  }

  /** Rejects while the database is out. */
  async ping(signal: AbortSignal): Promise<void> {
    this.#detector.probe()
    if (this.#state.outage) {
      await this.#guard.use(({ stock }) => stock.readLevels())
      throw this.#state.outage
    }
    await this.#detector
      .call({ signal, silenceMs: Infinity }, (attempt) => this.#options.upstream.ping(attempt))
      .catch((error: unknown) => Promise.reject(this.#detector.noteOutage(error, signal)))
  }

  claim(business: string, request: ClaimRequest): Promise<Segment> {
    const topUp = this.#topUpOf(business)
    const online = (): Promise<Segment> => this.#claimOnline(business, request, topUp)
    return this.#serve(business, request, online, () => this.#draws.alone(business, request))
  }

  check(business: string, request: CheckRequest): Promise<BusinessState> {
    const online = async (): Promise<BusinessState> => {
      return this.#withStock(
        business,
        await this.#ask(business, request, (asked) => this.#upstream.check(business, asked)),
      )
    }
    return this.#serve(business, request, online, () =>
      this.#guard.use(({ stock }) => {
        const rules = stock.rules(business)
        return rules && { ...rules, remaining: BigInt(stock.level(business)), partial: true }
      }),
    )
  }

  async checkAll(businesses: string[], request: CheckAllRequest): Promise<Verdicts> {
    if (this.#state.outage) throw this.#state.outage
    const verdicts = await this.#upstream.checkAll(businesses, request)
    for (const [business, verdict] of verdicts) {
      if (!(verdict instanceof IdgenError))
        verdicts.set(business, this.#withRevoked(this.#withStock(business, verdict)))
    }
    return verdicts
  }

  async names(signal: AbortSignal): Promise<{ names: string[]; complete: boolean }> {
    const { upstream } = this.#options
    try {
      if (!this.#state.outage)
        return await this.#ask(undefined, { signal }, (asked) => upstream.names(asked.signal))
    } catch (error) {
      this.#detector.noteOutage(error, signal)
    }
    return { names: (await this.#guard.use(({ stock }) => stock.names())) ?? [], complete: false }
  }

  async genes(signal: AbortSignal): Promise<Readable[]> {
    try {
      if (!this.#state.outage)
        return await this.#ask(undefined, { signal }, (asked) => this.#options.upstream.genes(asked.signal))
    } catch (error) {
      this.#detector.noteOutage(error, signal)
    }
    const saved = await this.#guard.use(({ stock }) =>
      stock.names().flatMap((name) => stock.rules(name)?.definition ?? []),
    )
    return (saved ?? []).filter(({ geneMod }) => geneMod).map(withoutKey)
  }

  /** No retry after a failure, when there is no telling whether the numbers are on disk. */
  async putBack(business: string, runs: Run[]): Promise<void> {
    await this.#guard.use(({ stock, binding }) => {
      const ours = runs.filter((run) => (run.reserve ?? binding.reserve) === binding.reserve)
      for (const run of this.#storeChanged() ? [] : ours) stock.add(business, run)
    })
  }

  async close(): Promise<void> {
    this.#detector.stop()
    const topUps = [...this.#topUps.values()]
    await letFinish(
      this.#options.clock,
      topUps.map((topUp) => topUp.finish()),
    )
    for (const topUp of topUps) topUp.stop()
    this.#guard.close()
    await this.#options.upstream.close()
  }

  async #serve<T extends Terms>(
    business: string,
    { signal }: CheckRequest,
    online: () => Promise<T>,
    alone: () => Promise<T | undefined>,
  ): Promise<T> {
    this.#detector.probe()
    let answer = this.#state.outage && (await alone())
    try {
      answer ??= await online()
    } catch (error) {
      const cause = this.#detector.noteOutage(error, signal)
      answer = await alone()
      if (!answer) {
        const left = this.reserved(business)
        const reason =
          left > 0
            ? `The reserve has only ${left} numbers of ${business}.`
            : `The reserve has no numbers of ${business}.`
        throw new IdgenError(cause.code, reason, cause.message, { cause })
      }
    }
    return this.#withRevoked(answer)
  }

  #withStock(business: string, state: BusinessState): BusinessState {
    void this.#topUps.get(business)?.kick(state)
    return { ...state, remaining: state.remaining + BigInt(this.reserved(business)) }
  }

  /** Adds the reserves that gave numbers in an outage, and have been discarded since. */
  #withRevoked<T extends Terms>(answer: T): T {
    const { drawnInOutage, binding } = this.#state
    if (drawnInOutage.size === 0) return answer
    if (this.#storeChanged()) {
      throw new IdgenError('WRONG_STORE', `${this.label} is not the store that this process's IDs came from.`)
    }
    const discarded = [...drawnInOutage.keys()].filter((id) => id !== binding?.reserve)
    return { ...answer, revoked: [...(answer.revoked ?? []), ...discarded] }
  }

  async #claimOnline(business: string, request: ClaimRequest, topUp: TopUp): Promise<Segment> {
    const state = await this.#ask(business, request, (asked) => this.#upstream.check(business, asked))
    const isStocked = (): boolean => this.reserved(business) >= countFor(request, state.definition)
    const filling = topUp.kick(state)
    if (filling && !isStocked()) await Promise.race([filling, sleep(this.#options.clock, QUICK_MS)])
    try {
      const drawn = isStocked() && (await this.#draws.vouched(business, request))
      return drawn || (await this.#ask(business, request, (asked) => this.#upstream.claim(business, asked)))
    } catch (error) {
      // Part of a claim is better than none, whatever is in the way, unless the stock itself is in doubt.
      const rest = !meaningOf(error).voidsHeld && (await this.#draws.vouched(business, request))
      if (rest) return rest
      throw error
    } finally {
      void topUp.kick()
    }
  }

  /** A call to the database, given up sooner if there is stock to fall back on. */
  #ask<R extends CheckRequest, T>(
    business: string | undefined,
    request: R,
    call: (asked: R) => Promise<T>,
  ): Promise<T> {
    const silenceMs = this.reserved(business) > 0 ? QUICK_MS : Infinity
    return this.#detector.call({ signal: request.signal, silenceMs }, (signal) =>
      call({ ...request, signal }),
    )
  }

  #storeChanged(): boolean {
    return [...this.#state.drawnInOutage.values()].some(
      (store) => store !== (this.#options.upstream.id ?? store),
    )
  }

  #topUpOf(business: string): TopUp {
    const make = (): TopUp =>
      new TopUp({
        ...this.#options,
        business,
        label: this.label,
        guard: this.#guard,
        state: this.#state,
        heardAtMs: () => this.heardAtMs(),
        check: (request) => this.#upstream.check(business, request),
        claim: (request) => this.#upstream.claim(business, request),
        keep: (segment) => this.#upstream.keep(business, segment),
      })
    return this.#topUps.ensure(business, make)
  }
}
