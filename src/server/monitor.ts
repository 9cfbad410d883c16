import { sleep } from '../base/clock.js'
import { attemptMsOf, type Deadline, withDeadline } from '../base/deadline.js'
import { IdgenError, isOutage, isTransient, toIdgenError } from '../base/errors.js'
import { YEAR_DAYS } from '../capacity/plan.js'
import type { IdgenEvent } from '../engine/events.js'
import type { BusinessHandle } from '../engine/handle.js'
import type { BusinessState } from '../engine/source.js'
import type { ServableSource } from '../sources/built-in-source.js'
import { observe, sumHistograms } from './histogram.js'
import { inSlices } from './slices.js'
import { type BusinessStatus, type Counts, noCounts, type Status } from './status.js'

export type Log = (event: string, message: string) => void

interface Tally {
  state?: BusinessState
  counts: Counts
}

export const CHECK_EVERY_MS = 2000

/** Watches the service's businesses and database, for the log, the status and the metrics. */
export class Monitor {
  readonly #responses = new Map([[200, 0]])
  readonly #log: Log
  readonly #tallies = new Map<string, Tally>()
  readonly #problems = new Map<string, IdgenError>()
  #claimSeconds = sumHistograms([])
  #trouble: IdgenError | undefined
  #lastLogged = ''
  #databaseUp = true
  #stopped = false

  constructor(log: Log) {
    this.#log = log
  }

  /** Whether a request for IDs can be served: by the database, from memory, or in an outage from the reserve. */
  canServe(handles: BusinessHandle[], source: ServableSource): boolean {
    if (this.#databaseUp || handles.some(({ buffer }) => buffer.held > 0)) return true
    return (!this.#trouble || isOutage(this.#trouble)) && Boolean(source.reserved?.())
  }

  record(event: IdgenEvent): void {
    if (event.type === 'claim') {
      this.#tally(event.business).counts.claims++
      this.#claimSeconds = observe(this.#claimSeconds, event.durationMs / 1000)
    } else if (event.type === 'claim-failed') {
      this.#tally(event.business).counts.failedClaims++
      if (!isTransient(event.error)) this.#setProblem(event.business, event.error)
    } else if (event.type === 'drop') {
      this.#log('drop', `${event.business}: gave up ${event.count} held numbers.`)
    } else if (event.type === 'database-down' || event.type === 'database-up') {
      this.#setDatabase(event.type === 'database-up', event.message)
    } else if ('message' in event) {
      if (event.type === 'jump') {
        this.#tally(event.business).counts.jumps++
        this.#tally(event.business).counts.jumpedNumbers += Number(event.count)
      }
      this.#log(event.type, event.message)
    }
  }

  countResponse(status: number): void {
    this.#responses.set(status, (this.#responses.get(status) ?? 0) + 1)
  }

  countSegment(business: string, count: number): void {
    this.#tally(business).counts.issuedInSegments += count
  }

  async status(handles: BusinessHandle[], source: ServableSource): Promise<Status> {
    const businesses: BusinessStatus[] = []
    for await (const slice of inSlices(handles))
      businesses.push(...slice.map((handle) => this.#statusOf(handle, source)))
    return {
      database: this.#databaseUp ? 'up' : 'down',
      isReserveBroken: source.isReserveBroken?.() ?? false,
      workers: 1,
      responses: Object.fromEntries(this.#responses),
      claimSeconds: this.#claimSeconds,
      businesses,
    }
  }

  /** Asks the database whether it could take a claim, for as long as the service runs. */
  async watchDatabase(source: ServableSource, deadline: Deadline): Promise<void> {
    const attempt = { ...deadline, timeoutMs: attemptMsOf(deadline.timeoutMs) }
    while (!this.#stopped) {
      await withDeadline(attempt, (signal) => source.ping(signal)).then(
        () => (this.#trouble = undefined),
        (error: unknown) => (this.#trouble = toIdgenError(error)),
      )
      this.#setDatabase(!this.#trouble, this.#trouble?.message ?? `${source.label} is answering again.`)
      await sleep(deadline.clock, CHECK_EVERY_MS)
    }
  }

  stop(): void {
    this.#stopped = true
  }

  recordCheck(business: string, answer: BusinessState | IdgenError): void {
    if (answer instanceof IdgenError) {
      if (!isTransient(answer) && !isOutage(answer)) this.#setProblem(business, answer)
      return
    }
    if (!answer.partial) this.#tally(business).state = answer
    if (answer.remaining > 0n) this.#setProblem(business, undefined)
  }

  #setProblem(business: string, problem: IdgenError | undefined): void {
    if (!this.#stopped && problem?.message !== this.#problems.get(business)?.message) {
      const message = problem?.message ?? `${business} can be claimed again.`
      // A restore gives every business the same words.
      if (message !== this.#lastLogged) this.#log(problem?.code.toLowerCase() ?? 'resumed', message)
      this.#lastLogged = message
    }
    if (problem) this.#problems.set(business, problem)
    else this.#problems.delete(business)
  }

  #setDatabase(up: boolean, message: string): void {
    if (!this.#stopped && up !== this.#databaseUp) this.#log(up ? 'database-up' : 'database-down', message)
    this.#databaseUp = up
  }

  #statusOf({ name, buffer }: BusinessHandle, source: ServableSource): BusinessStatus {
    const tally = this.#tally(name)
    const problem = this.#problems.get(name)
    const trouble = (['halted', 'exhausted', 'retired'] as const).find(
      (each) => each === problem?.code.toLowerCase(),
    )
    // A retired business must set off no alert about what it has left.
    const state = trouble === 'retired' ? undefined : tally.state
    return {
      business: name,
      state: problem ? (trouble ?? 'failing') : 'ok',
      ...tally.counts,
      issued: buffer.issued,
      waits: buffer.waits,
      buffered: buffer.held,
      reserved: source.reserved?.(name) ?? 0,
      remaining: state ? String(state.remaining) : null,
      yearsLeft: state?.burnPerDay ? Number(state.remaining) / state.burnPerDay / YEAR_DAYS : null,
    }
  }

  #tally(business: string): Tally {
    let tally = this.#tallies.get(business)
    if (!tally) this.#tallies.set(business, (tally = { counts: noCounts() }))
    return tally
  }
}
