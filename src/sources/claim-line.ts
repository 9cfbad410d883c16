import type { Clock } from '../base/clock.js'
import { LockTimeout } from '../base/errors.js'
import type { ClaimRequest, Segment } from '../engine/source.js'
import { MAX_CONNECTIONS } from '../sql/pool.js'

export interface Ticket {
  business: string
  request: ClaimRequest
}

export interface ClaimLineOptions {
  clock: Clock
  /** `mayWait` says whether to wait for a row that is locked. */
  alone: (ticket: Ticket, mayWait: boolean) => Promise<Segment>
}

interface Waiting extends Ticket {
  resolve: (segment: Segment) => void
  reject: (error: unknown) => void
}

/** One connection never waits for a lock, so however many rows are locked, the others are served. */
const MAX_PATIENT = MAX_CONNECTIONS - 1
const RETRY_EVERY_MS = 10

/** Lines claims up for the connections. */
export class ClaimLine {
  readonly #options: ClaimLineOptions
  readonly #untried: Waiting[] = []
  /** These met a lock, and are due a connection that may wait for it. */
  readonly #blocked: Waiting[] = []
  #running = 0
  #patient = 0
  #isRetryDue = true

  constructor(options: ClaimLineOptions) {
    this.#options = options
  }

  claim(business: string, request: ClaimRequest): Promise<Segment> {
    return new Promise((resolve, reject) => {
      this.#untried.push({ business, request, resolve, reject })
      this.#startServing()
    })
  }

  #startServing(): void {
    while (this.#running < MAX_CONNECTIONS) {
      const serving = this.#serveNext()
      if (!serving) return
      this.#running++
      void serving.finally(() => {
        this.#running--
        this.#startServing()
      })
    }
  }

  #serveNext(): Promise<void> | undefined {
    const mayWait = this.#patient < MAX_PATIENT
    const blocked = mayWait && this.#blocked.shift()
    if (blocked) return this.#serveAlone(blocked, true)
    const next = this.#untried.shift() ?? this.#nextRetry()
    return next && this.#serveAlone(next, mayWait)
  }

  /** Most locks are a rival's claim, and soon gone. So when it is idle, the connection that never waits tries again. */
  #nextRetry(): Waiting | undefined {
    if (!this.#isRetryDue || this.#blocked.length === 0) return undefined
    this.#isRetryDue = false
    this.#options.clock.after(RETRY_EVERY_MS, () => {
      this.#isRetryDue = true
      this.#startServing()
    })
    return this.#blocked.shift()
  }

  async #serveAlone(waiting: Waiting, mayWait: boolean): Promise<void> {
    this.#patient += Number(mayWait)
    await this.#options.alone(waiting, mayWait).then(waiting.resolve, (error: unknown) => {
      if (error instanceof LockTimeout && !mayWait) this.#blocked.push(waiting)
      else waiting.reject(error)
    })
    this.#patient -= Number(mayWait)
  }
}
