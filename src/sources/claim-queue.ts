import { whileAnyWaits } from '../base/deadline.js'
import { type IdgenError, LockTimeout } from '../base/errors.js'
import { ByName } from '../base/input/business-name.js'
import { skip } from '../engine/run.js'
import type { ClaimRequest, Segment } from '../engine/source.js'
import { STEP_LIMIT } from '../format/definition.js'
import { highestMarks } from './mark-book.js'
import { locked } from './plan-claim.js'

export interface ClaimQueueOptions {
  label: string
  claim: (business: string, request: ClaimRequest) => Promise<Segment>
  isLocked: (business: string, signal: AbortSignal) => Promise<boolean>
  /** How many numbers a request is due. Undefined if it has to be judged on its own, as for a higher mark. */
  countOf: (business: string, request: ClaimRequest) => number | undefined
}

interface Waiting {
  request: ClaimRequest
  resolve: (segment: Segment) => void
  reject: (error: unknown) => void
}

/**
 * Sends one claim at a time for each business, so that a locked row ties up one connection and no more. Requests
 * that arrive meanwhile then share a claim, so a crowd costs two round trips however large it is.
 */
export class ClaimQueue {
  readonly #options: ClaimQueueOptions
  readonly #lines = new ByName<Waiting[]>()
  /** The businesses whose last claim met a lock. One of them at a time may try again. */
  readonly #locked = new ByName<IdgenError>()
  #isTryingLock = false
  #isLooking = false

  constructor(options: ClaimQueueOptions) {
    this.#options = options
  }

  claim(business: string, request: ClaimRequest): Promise<Segment> {
    return new Promise((resolve, reject) => {
      request.signal.throwIfAborted()
      const isFirst = !this.#lines.has(business)
      const line = this.#lines.ensure(business, () => [])
      line.push({ request, resolve, reject })
      if (isFirst) void this.#serve(business, line)
    })
  }

  async #serve(business: string, line: Waiting[]): Promise<void> {
    while (line.length > 0) {
      const { batch, counts } = this.#nextBatch(business, line)
      try {
        const [first] = batch
        if (first && batch.length === 1) first.resolve(await this.#claim(business, first.request))
        else if (first) line.unshift(...(await this.#claimTogether(business, batch, counts)))
      } catch (error) {
        // Those behind would only wait for the same lock.
        const failed = error === this.#locked.get(business) ? [...batch, ...line.splice(0)] : batch
        for (const { reject } of failed) reject(error)
      }
    }
    this.#lines.delete(business)
  }

  #nextBatch(business: string, line: Waiting[]): { batch: Waiting[]; counts: number[] } {
    const [batch, counts]: [Waiting[], number[]] = [[], []]
    let total = 0
    for (let next = line[0]; next; next = line[0]) {
      const { request } = next
      if (request.signal.aborted) {
        line.shift()?.reject(request.signal.reason)
        continue
      }
      const count = this.#options.countOf(business, request) ?? Infinity
      total += count
      if (batch[0] && (total > STEP_LIMIT || request.floor !== batch[0].request.floor)) break
      batch.push(next)
      counts.push(count)
      line.shift()
    }
    return { batch, counts }
  }

  /** Gives those who got nothing, because the business is near its end. */
  async #claimTogether(business: string, batch: Waiting[], counts: number[]): Promise<Waiting[]> {
    const requests = batch.map(({ request }) => request)
    const total = counts.reduce((sum, count) => sum + count)
    const marks = highestMarks(requests.map((request) => request.marks))
    const together = { min: total, max: total, bulk: true, floor: requests[0]?.floor, marks }
    const signals = requests.map(({ signal }) => signal)
    let rest: Segment | undefined = await whileAnyWaits(signals, (signal) =>
      this.#claim(business, { ...together, signal }),
    )
    return batch.filter(({ resolve }, index) => {
      if (!rest) return true
      const count = Math.min(rest.count, counts[index] ?? 0)
      resolve({ ...rest, count })
      rest = skip(rest, count)
      return false
    })
  }

  async #claim(business: string, request: ClaimRequest): Promise<Segment> {
    const wasLocked = this.#locked.get(business)
    const isTrying = wasLocked !== undefined && !this.#isTryingLock
    if (isTrying) this.#isTryingLock = true
    else if (wasLocked && !(await this.#isFree(business, request.signal))) throw wasLocked
    this.#locked.delete(business)
    try {
      return await this.#options.claim(business, request)
    } catch (cause) {
      if (!(cause instanceof LockTimeout)) throw cause
      const error = locked(business, this.#options.label, cause)
      this.#locked.set(business, error)
      throw error
    } finally {
      if (isTrying) this.#isTryingLock = false
    }
  }

  /** One look at a time, so that many locked rows do not crowd the connections either. */
  async #isFree(business: string, signal: AbortSignal): Promise<boolean> {
    if (this.#isLooking) return false
    this.#isLooking = true
    return !(await this.#options.isLocked(business, signal).finally(() => (this.#isLooking = false)))
  }
}
