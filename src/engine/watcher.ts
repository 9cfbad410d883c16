import { inBatches } from '../base/batches.js'
import type { Clock } from '../base/clock.js'
import { withDeadline } from '../base/deadline.js'
import { IdgenError, toIdgenError } from '../base/errors.js'
import { BusinessHandle } from './handle.js'
import { type BusinessState, CHECK_BATCH, type Source, type Verdicts } from './source.js'

export interface WatcherOptions {
  source: Source
  clock: Clock
  timeoutMs: number
  label: string
  everyMs: number
  /** The handles to ask about this time. */
  watched: () => BusinessHandle[]
  onVerdict?: ((business: string, verdict: BusinessState | IdgenError) => void) | undefined
}

/**
 * Checks on businesses even while their buffers are full, so that held numbers do not long outlive a halt or an
 * `advance`. Its timers never keep the process alive.
 */
export class Watcher {
  readonly #options: WatcherOptions
  readonly #stopped = new AbortController()
  #cancel: () => void

  constructor(options: WatcherOptions) {
    this.#options = options
    this.#cancel = options.clock.after(options.everyMs, () => void this.#run())
  }

  stop(): void {
    this.#cancel()
    this.#stopped.abort()
  }

  async #run(): Promise<void> {
    const { clock, everyMs, watched, onVerdict } = this.#options
    const startedAtMs = clock.elapsed()
    let failure: IdgenError | undefined
    for (const batch of inBatches(watched(), CHECK_BATCH)) {
      // Once the source has failed, each further batch would only wait as long again.
      const verdicts = failure
        ? undefined
        : await this.#ask(batch.map(({ name }) => name)).catch(
            (error: unknown) => void (failure = toIdgenError(error)),
          )
      if (this.#stopped.signal.aborted) return
      for (const { name, buffer } of batch) {
        const verdict = failure ?? verdicts?.get(name)
        if (!verdict) continue
        buffer.observe(verdict)
        onVerdict?.(name, verdict)
      }
    }
    const pauseMs = everyMs - (clock.elapsed() - startedAtMs)
    this.#cancel = clock.after(Math.max(everyMs / 4, pauseMs), () => void this.#run())
  }

  #ask(names: string[]): Promise<Verdicts> {
    const { source } = this.#options
    return withDeadline({ ...this.#options, signal: this.#stopped.signal }, async (signal) => {
      if (source.checkAll) return source.checkAll(names, { signal })
      const verdicts: Verdicts = new Map()
      for (const name of names) verdicts.set(name, await source.check(name, { signal }).catch(toIdgenError))
      return verdicts
    })
  }
}
