import { withDeadline } from '../../base/deadline.js'
import { type IdgenError, ignore, isOutage, toIdgenError } from '../../base/errors.js'
import { RefillScheduler } from '../../engine/refill-scheduler.js'
import type { CopyGuard, CopyGuardOptions } from './copy-guard.js'
import { ReserveState } from './reserve-state.js'

export interface OutageDetectorOptions extends Pick<CopyGuardOptions, 'upstream' | 'clock' | 'emit'> {
  attemptMs: number
  guard: CopyGuard
  state: ReserveState
  onVerified: () => void
}

/** How long the database may be silent, when there is stock to fall back on, before it counts as down. */
export const QUICK_MS = 500

/**
 * Judges whether the database is out, and probes it until it is back and has vouched for the file.
 *
 * In an outage, numbers leave with nothing to vouch for them, so slowness never counts as one: not a long round
 * trip, a queue of our own calls, or a pause of this process. Only silence or a refusal does.
 */
export class OutageDetector {
  hasAnswered = false
  readonly #options: OutageDetectorOptions
  readonly #probe: RefillScheduler<void>

  constructor(options: OutageDetectorOptions) {
    const { state, upstream } = options
    this.#options = options
    this.#probe = new RefillScheduler({
      ...options,
      label: upstream.label,
      wanted: () => state.outage !== undefined || state.file === 'unvouched',
      fetch: (signal) => this.reconnect(signal),
      accept: options.onVerified,
      fail: (error) => {
        // The database answers, so callers should hear what it says.
        const message = `${upstream.label} answers again, but refuses: ${error.message}`
        if (!isOutage(error)) this.#end(message)
      },
    })
  }

  /** Rejects once the database, or one `member` of it, has left a statement unanswered for `silenceMs`. */
  async call<T>(
    { signal, silenceMs, member }: { signal: AbortSignal; silenceMs: number; member?: string },
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const { clock, upstream, attemptMs } = this.#options
    // Within the caller's own attempt, to leave time for a draw.
    const timeoutMs = Math.min(silenceMs, attemptMs * 0.8)
    return withDeadline(
      {
        clock,
        label: upstream.label,
        signal,
        timeoutMs,
        heardAtMs: () => Math.max(upstream.heardAtMs(member), this.#options.state.fileWaitedAtMs),
      },
      work,
    )
  }

  async reconnect(signal: AbortSignal): Promise<void> {
    const { upstream, guard } = this.#options
    const back = `${upstream.label} is answering again.`
    if (upstream.id === undefined) await upstream.open(signal)
    await upstream.ping(signal).catch(async (error: unknown) => {
      // A server that takes no writes cannot vouch for a draw, but may still expose an older copy.
      await guard.compare(signal).catch(ignore)
      throw error
    })
    this.hasAnswered = true
    // In a set, the member with our token may be the one that is down. The others then serve us directly.
    if (upstream.labels.length > 1) this.#end(back)
    await guard.verify(signal)
    this.#end(back)
  }

  /** Starts or prolongs an outage if `error` shows one, and otherwise throws it. */
  noteOutage(cause: unknown, signal: AbortSignal): IdgenError {
    if (!isOutage(cause) || signal.aborted) throw cause
    const error = toIdgenError(cause)
    if (!this.#options.state.outage)
      this.#options.emit({ type: 'database-down', message: `${error.reason} Drawing on the reserve.` })
    this.#options.state.outage = error
    this.probe()
    return error
  }

  probe(): void {
    void this.#probe.kick()
  }

  stop(): void {
    this.#probe.stop()
  }

  #end(message: string): void {
    if (this.#options.state.outage) this.#options.emit({ type: 'database-up', message })
    this.#options.state.outage = undefined
  }
}
