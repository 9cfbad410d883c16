import type { BusinessHandle } from '../engine/business.js'
import { sleep } from '../engine/clock.js'
import { type Deadline, withRetries } from '../engine/deadline.js'
import { hasCode, IdgenError, isTransient } from '../errors.js'
import type { Generator } from '../generator.js'
import { toBusinessName, unknownBusiness } from '../input/business-name.js'
import type { ListingStore } from '../store/store.js'

const LISTING_GAP_MS = 100

/**
 * Finds the business that a request names. Requests for unknown names share one listing of the registered
 * ones, at most ten times a second. So a flood of them leaves nothing behind and costs the database little,
 * while a business that was registered just now is still found.
 */
export class Directory {
  readonly #generator: Generator
  readonly #store: ListingStore
  readonly #deadline: Deadline
  #known = new Set<string>()
  #listedAtMs = -Infinity
  #nextListing: Promise<boolean> | undefined

  constructor(generator: Generator, store: ListingStore, deadline: Deadline) {
    this.#generator = generator
    this.#store = store
    this.#deadline = deadline
  }

  async open(business: string): Promise<BusinessHandle> {
    const name = toBusinessName(business)
    const key = name.toLowerCase()
    const handle = this.#generator.find(key)
    if (handle) return handle
    const complete = this.#known.has(key) || (await (this.#nextListing ??= this.#list()))
    if (!this.#known.has(key)) {
      if (complete) throw unknownBusiness(name)
      throw new IdgenError(
        'UNREACHABLE',
        `${this.#store.label} is not answering, and the reserve has no ${name}.`,
      )
    }
    try {
      return (await this.#generator.open(name)).handle
    } catch (error) {
      if (hasCode(error, 'UNKNOWN_BUSINESS')) this.#known.delete(key)
      throw error
    }
  }

  async #list(): Promise<boolean> {
    const { clock } = this.#deadline
    await sleep(clock, Math.max(0, this.#listedAtMs + LISTING_GAP_MS - clock.elapsed()))
    // Whoever comes from now on may have registered after this listing has read, so waits for the next.
    this.#nextListing = undefined
    this.#listedAtMs = clock.elapsed()
    const { names, complete } = await withRetries(this.#deadline, isTransient, (signal) =>
      this.#store.names(signal),
    )
    this.#known = new Set([...this.#known, ...names.map((name) => name.toLowerCase())])
    return complete
  }
}
