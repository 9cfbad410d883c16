import type { Clock } from '../../base/clock.js'
import { IdgenError, ignore, isTransient } from '../../base/errors.js'
import { RefillScheduler } from '../../engine/refill-scheduler.js'
import type { BusinessState, CheckRequest, ClaimRequest, Segment } from '../../engine/source.js'
import { lowWaterOf } from '../../engine/thresholds.js'
import { STEP_LIMIT } from '../../format/definition.js'
import type { CopyGuard } from './copy-guard.js'
import { ReserveState } from './reserve-state.js'

export interface TopUpOptions {
  business: string
  size: number | undefined
  guard: CopyGuard
  clock: Clock
  attemptMs: number
  label: string
  state: ReserveState
  heardAtMs: () => number
  check: (request: CheckRequest) => Promise<BusinessState>
  claim: (request: ClaimRequest) => Promise<Segment>
  keep: (segment: Segment) => Promise<true | undefined>
}

const DEFAULT_RESERVE_STEPS = 100

/** Keeps one business's stock in the reserve near its size. */
export class TopUp {
  readonly #options: TopUpOptions
  readonly #scheduler: RefillScheduler<void>
  /** Unknown until the database has said what is left, as after a start in an outage. */
  #target: number | undefined

  constructor(options: TopUpOptions) {
    this.#options = options
    this.#scheduler = new RefillScheduler({
      ...options,
      wanted: () => this.#canFill() && (this.#target === undefined || this.#shortfall() > 0),
      fetch: (signal) => this.#fill(signal),
      accept: ignore,
      fail: (error) => {
        // A firm refusal waits for the next word from the database.
        if (!isTransient(error)) this.#target = 0
      },
    })
  }

  /** Starts a top-up if the stock is low. The promise, if any, is the one in flight. */
  kick(state?: BusinessState): Promise<void> | undefined {
    if (state) this.#aim(state)
    return this.#scheduler.kick()
  }

  /** Starts no more top-ups. The promise, if any, is the one in flight. */
  finish(): Promise<void> | undefined {
    return this.#scheduler.finish()
  }

  stop(): void {
    this.#scheduler.stop()
  }

  #aim({ definition, remaining }: BusinessState): void {
    const size = this.#options.size ?? Math.min(STEP_LIMIT, DEFAULT_RESERVE_STEPS * definition.step)
    // No more than 1% of what is left, so that a nearly exhausted business starves nobody.
    this.#target = Math.min(size, Number(remaining / 100n))
  }

  #canFill(): boolean {
    return !this.#options.state.outage && this.#options.state.file === 'vouched'
  }

  #shortfall(): number {
    const target = this.#target ?? 0
    const level = this.#options.state.levels.get(this.#options.business) ?? 0
    return level < lowWaterOf(target) ? target - level : 0
  }

  async #fill(signal: AbortSignal): Promise<void> {
    const { business, guard, check, claim, keep } = this.#options
    if (this.#target === undefined) this.#aim(await check({ signal }))
    // Another process that shares the file may have filled it.
    if ((await guard.use(({ stock }) => stock.level(business))) === undefined) throw notTaken()
    const count = this.#shortfall()
    if (count === 0) return
    const segment = await claim({ min: count, max: count, bulk: true, signal })
    if (!(await keep(segment))) throw notTaken()
  }
}

function notTaken(): IdgenError {
  return new IdgenError('FAILED', 'The reserve did not take its top-up.')
}
