import type { Clock } from '../../base/clock.js'
import { ignore } from '../../base/errors.js'
import type { PeriodWatch } from '../../engine/period-watch.js'
import { countFor } from '../../engine/run.js'
import type { ClaimRequest, Segment } from '../../engine/source.js'
import type { Definition } from '../../format/definition.js'
import { inPeriodOf } from '../../format/format.js'
import type { CopyGuard, DrawToken } from './copy-guard.js'
import { type OutageDetector, QUICK_MS } from './outage-detector.js'
import type { ReserveState } from './reserve-state.js'
import type { Stock } from './stock.js'

export interface DrawsOptions {
  clock: Clock
  guard: CopyGuard
  state: ReserveState
  detector: OutageDetector
  periods: PeriodWatch
}

/** The two ways in which numbers leave a reserve's file. */
export class Draws {
  readonly #options: DrawsOptions

  constructor(options: DrawsOptions) {
    this.#options = options
  }

  /** A draw that the database has confirmed. One that it does not confirm goes back into the stock. */
  async vouched(business: string, request: ClaimRequest): Promise<Segment | undefined> {
    const { guard, state, detector } = this.#options
    const drawn = await this.#draw(business, request, (_, due) => (state.file === 'vouched' ? due : 0))
    if (!drawn) return undefined
    const { segment, draw } = drawn
    const limits = { signal: request.signal, silenceMs: QUICK_MS, member: draw.member }
    if (await detector.call(limits, (signal) => guard.vouch(draw, signal)).catch(ignore)) return segment
    state.distrust()
    await guard.use(({ stock, isInHistory }) => isInHistory(draw) && stock.add(business, segment))
    detector.probe()
    return undefined
  }

  /** A draw in an outage, marked so that it can be revoked. */
  async alone(business: string, request: ClaimRequest): Promise<Segment | undefined> {
    const { state } = this.#options
    const { needed = 0, bulk } = request
    const drawn = await this.#draw(business, request, (stock, due, { step }) => {
      const level = stock.level(business)
      if (!state.outage || level < needed) return 0
      // The stock is not spent on those further back in line, who want more than there is.
      return bulk && needed > 0 && level < due ? Math.max(needed, step) : due
    })
    if (!drawn) return undefined
    state.drawnInOutage.set(drawn.draw.reserve, drawn.store)
    return { ...drawn.segment, reserve: drawn.draw.reserve }
  }

  /** When this resolves, the draw is on disk. `countOf` is asked once the file's lock is ours. */
  #draw(
    business: string,
    request: ClaimRequest,
    countOf: (stock: Stock, due: number, definition: Definition) => number,
  ): Promise<{ segment: Segment; draw: DrawToken; store: string } | undefined> {
    const { guard, periods, clock } = this.#options
    return guard.use(({ stock, binding, issueToken }) => {
      const rules = request.signal.aborted ? undefined : stock.rules(business)
      if (!rules) return undefined
      // Yesterday's serials are no good, whether or not the database is there to say so.
      const floor = periods.floor(rules.definition)
      if (floor > rules.floor) stock.note({ ...rules, floor })
      const count = countOf(stock, countFor(request, rules.definition), rules.definition)
      const run = count > 0 && stock.draw(business, Math.min(count, request.max))
      const storeTimeMs = floor ? clock.now() + periods.aheadMs : undefined
      if (!run) return undefined
      const definition = inPeriodOf(rules.definition, run.first)
      return {
        segment: { ...rules, definition, storeTimeMs, ...run },
        draw: issueToken(),
        store: binding.store,
      }
    })
  }
}
