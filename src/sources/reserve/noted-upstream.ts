import type { Clock } from '../../base/clock.js'
import { hasCode, IdgenError, meaningOf, toIdgenError } from '../../base/errors.js'
import { ByName } from '../../base/input/business-name.js'
import { PeriodWatch } from '../../engine/period-watch.js'
import type {
  BusinessState,
  CheckAllRequest,
  CheckRequest,
  ClaimRequest,
  Marks,
  Segment,
  Terms,
  Verdicts,
} from '../../engine/source.js'
import type { StoreSource } from '../built-in-source.js'
import { highestMarks } from '../mark-book.js'
import { CopyGuard } from './copy-guard.js'
import type { Stock } from './stock.js'

/** What one version of the file is known to hold, so that an idle service does not go through it again. */
interface Seen {
  version?: string | undefined
  marks: ByName<Marks>
  /** What the last check of every business noted, unless other word has been noted since. */
  verdicts: ByName<BusinessState | IdgenError>
}

/** The database, as a reserve calls it: with the file's marks, and noting in the file what it says. */
export class NotedUpstream {
  /** Knows the store's time, as of the last check. */
  readonly periods: PeriodWatch
  readonly #clock: Clock
  readonly #upstream: StoreSource
  readonly #guard: CopyGuard
  #seen: Seen = { marks: new ByName(), verdicts: new ByName() }

  constructor(upstream: StoreSource, guard: CopyGuard, clock: Clock) {
    this.periods = new PeriodWatch(clock)
    this.#clock = clock
    this.#upstream = upstream
    this.#guard = guard
  }

  async check(business: string, request: CheckRequest): Promise<BusinessState> {
    const state = await this.#heedingHalts(business, request, (marked) =>
      this.#upstream.check(business, marked),
    )
    this.periods.setClock(state, this.#clock.now())
    await this.#guard.use(({ stock }) => {
      this.#note(stock, business, state)
      stock.level(business)
    })
    return state
  }

  async claim(business: string, request: ClaimRequest): Promise<Segment> {
    const segment = await this.#heedingHalts(business, request, (marked) =>
      this.#upstream.claim(business, marked),
    )
    await this.#guard.useMarks((marks) => marks.raise(business, segment))
    return segment
  }

  /** Adds a claim to the stock. Undefined if the file did not take it. */
  keep(business: string, segment: Segment): Promise<true | undefined> {
    return this.#guard.use(({ stock }) => {
      this.#note(stock, business, segment)
      stock.add(business, segment)
      return true as const
    })
  }

  async checkAll(businesses: string[], request: CheckAllRequest): Promise<Verdicts> {
    const saved = await this.#savedMarks(businesses)
    const { marksOf } = request
    const verdicts = await this.#upstream.checkAll(businesses, {
      ...request,
      marksOf: (business) =>
        marksOf ? highestMarks([saved.get(business), marksOf(business)]) : saved.get(business),
    })
    const news: Verdicts = new Map()
    verdicts.forEach((verdict, business) => {
      if (!isAlike(verdict, this.#seen.verdicts.get(business))) news.set(business, verdict)
    })
    if (news.size === 0) return verdicts
    await this.#guard.use(({ stock }) => {
      for (const [business, verdict] of news) {
        this.#note(stock, business, verdict)
        // A client of the service may ask about any number of names that do not exist.
        if (hasCode(verdict, 'UNKNOWN_BUSINESS')) saved.delete(business)
        else this.#seen.verdicts.set(business, verdict)
      }
    })
    return verdicts
  }

  /** A reply may come after a newer one, so the next check of every business notes its own again. */
  #note(stock: Stock, business: string, news: Terms | IdgenError): void {
    this.#seen.verdicts.delete(business)
    if (!(news instanceof IdgenError)) stock.note(news)
    else if (meaningOf(news).voidsHeld) stock.forget(business)
  }

  /** This process knows its own marks and levels, so they are read again only once another has written the file. */
  async #savedMarks(businesses: string[]): Promise<ByName<Marks>> {
    const version = await this.#guard.use((contents) => contents.version())
    if (version === undefined || version !== this.#seen.version)
      this.#seen = { version, marks: new ByName(), verdicts: new ByName() }
    const { marks } = this.#seen
    const unread = businesses.filter((business) => !marks.has(business))
    if (unread.length === 0) return marks
    await this.#guard.use(({ stock }) => unread.forEach((business) => stock.level(business)))
    await this.#guard.useMarks((saved) =>
      unread.forEach((business) => marks.set(business, saved.of(business))),
    )
    return marks
  }

  /** Gives up the stock of a business that turns out to be halted or gone. */
  async #heedingHalts<R extends CheckRequest, T>(
    business: string,
    request: R,
    call: (marked: R) => Promise<T>,
  ): Promise<T> {
    const marks = highestMarks([await this.#guard.useMarks((saved) => saved.of(business)), request.marks])
    try {
      return await call({ ...request, marks })
    } catch (error) {
      if (meaningOf(error).voidsHeld)
        await this.#guard.use(({ stock }) => this.#note(stock, business, toIdgenError(error)))
      throw error
    }
  }
}

function isAlike(
  verdict: BusinessState | IdgenError,
  noted: BusinessState | IdgenError | undefined,
): boolean {
  return verdict === noted || (noted !== undefined && gistOf(verdict) === gistOf(noted))
}

/** All that decides which stock is good and how it renders. */
function gistOf(verdict: BusinessState | IdgenError): string | IdgenError {
  return verdict instanceof IdgenError
    ? verdict
    : `${verdict.floor} ${verdict.definition.format} ${verdict.definition.ceiling} ${verdict.revoked?.join()}`
}
