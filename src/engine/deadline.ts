import { IdgenError } from '../errors.js'
import { backoffMs, type Clock, sleep } from './clock.js'

export interface Deadline {
  clock: Clock
  timeoutMs: number
  /** Who is being waited for. */
  label: string
  /** Ends the wait early. */
  signal?: AbortSignal | undefined
  keepAlive?: boolean
}

/** A timer this late means that we were not running, so the other side has had no fair chance. */
const STALL_MS = 100

/** Runs `work`, and rejects at the deadline even if `work` ignores its signal. */
export function withDeadline<T>(deadline: Deadline, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { clock, timeoutMs, label, signal, keepAlive } = deadline
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const controller = new AbortController()
    const finish = (): void => {
      cancel()
      signal?.removeEventListener('abort', onAbort)
    }
    const abort = (reason: unknown): void => {
      finish()
      reject(reason)
      controller.abort(reason)
    }
    const onAbort = (): void => abort(signal?.reason)
    const expire = (): void => abort(noAnswer(label, timeoutMs))
    const dueAt = clock.elapsed() + timeoutMs
    let cancel = clock.after(
      timeoutMs,
      () => {
        if (clock.elapsed() - dueAt < STALL_MS) expire()
        else cancel = clock.after(timeoutMs, expire, keepAlive)
      },
      keepAlive,
    )
    signal?.addEventListener('abort', onAbort)
    void (async () => work(controller.signal))().then(resolve, reject).finally(finish)
  })
}

/** One attempt gets well under its caller's time, so that a second one fits. */
export function attemptMsOf(timeoutMs: number): number {
  return timeoutMs * 0.4
}

/** Repeats `work` for a waiting caller, while its errors are worth it and time is left. */
export async function withRetries<T>(
  deadline: Deadline & { attemptMs?: number },
  isWorthRetrying: (error: unknown) => boolean,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { clock, attemptMs = attemptMsOf(deadline.timeoutMs) } = deadline
  const giveUpAt = clock.elapsed() + deadline.timeoutMs
  for (let failures = 1; ; failures++) {
    const timeoutMs = Math.min(attemptMs, giveUpAt - clock.elapsed())
    try {
      return await withDeadline({ ...deadline, timeoutMs, keepAlive: true }, work)
    } catch (error) {
      const pauseMs = backoffMs(clock, failures)
      if (!isWorthRetrying(error) || clock.elapsed() + 2 * pauseMs >= giveUpAt) throw error
      await sleep(clock, pauseMs, true)
    }
  }
}

export function noAnswer(label: string, timeoutMs: number): IdgenError {
  return new IdgenError(
    'UNREACHABLE',
    `No answer from ${label} within ${Number((timeoutMs / 1000).toPrecision(2))} s.`,
    'Check that it is running and not overloaded, then try again.',
  )
}
