import type { Clock } from './clock.js'
import { BusinessError, IdgenError, ignore } from './errors.js'

export interface Deadline {
  clock: Clock
  timeoutMs: number
  /** Who is being waited for. */
  label: string
  /** Ends the wait early. */
  signal?: AbortSignal | undefined
  keepAlive?: boolean
  /** When the other side was last heard from. With this, the deadline limits its silence, and not the whole wait. */
  heardAtMs?: (() => number) | undefined
}

/** Time is counted in ticks, so that a pause of this process, however long, costs the other side only one. */
const TICKS = 5

/** Work that is under way. */
export interface Attempt<T> {
  result: Promise<T>
  /** Ends it early, as the deadline's signal does, but costs far less than a signal. */
  abort: (reason: unknown) => void
}

/** Runs `work`, and rejects at the deadline even if `work` ignores its signal. */
export function withDeadline<T>(deadline: Deadline, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  return attempt(deadline, work).result
}

export function attempt<T>(deadline: Deadline, work: (signal: AbortSignal) => Promise<T>): Attempt<T> {
  const { clock, timeoutMs, label, signal, keepAlive, heardAtMs } = deadline
  let abort: Attempt<T>['abort'] = ignore
  const result = new Promise<T>((resolve, reject) => {
    signal?.throwIfAborted()
    const controller = new AbortController()
    const finish = (): void => {
      cancel()
      signal?.removeEventListener('abort', onAbort)
    }
    abort = (reason) => {
      finish()
      reject(reason)
      controller.abort(reason)
    }
    const onAbort = (): void => abort(signal?.reason)
    let heard = heardAtMs?.()
    let ticksLeft = TICKS
    const tick = (): void => {
      const before = heard
      heard = heardAtMs?.()
      ticksLeft = heard === before ? ticksLeft - 1 : TICKS
      if (ticksLeft === 0) abort(new NoAnswer(label, timeoutMs))
      else cancel = clock.after(timeoutMs / TICKS, tick, { keepAlive })
    }
    let cancel = clock.after(timeoutMs / TICKS, tick, { keepAlive })
    signal?.addEventListener('abort', onAbort)
    void (async () => work(controller.signal))().then(resolve, reject).finally(finish)
  })
  return { result, abort }
}

/** Runs `work` for several callers, until the last of them has stopped waiting. */
export function whileAnyWaits<T>(
  signals: AbortSignal[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const aborter = new AbortController()
  const distinct = new Set(signals)
  const leave = (): void => {
    if (signals.every(({ aborted }) => aborted)) aborter.abort(signals[0]?.reason)
  }
  leave()
  for (const signal of distinct) signal.addEventListener('abort', leave)
  return work(aborter.signal).finally(() =>
    distinct.forEach((signal) => signal.removeEventListener('abort', leave)),
  )
}

/** One attempt gets well under its caller's time, so that a second one fits. */
export function attemptMsOf(timeoutMs: number): number {
  return timeoutMs * 0.4
}

/** A claim can wait a second for its row and then commit. If it were given up sooner, its numbers would be a gap. */
export function gaplessAttemptMsOf(attemptMs: number): number {
  return Math.max(attemptMs, 2000)
}

/** Waits for `work` until a caller's time is up. The work goes on, as other callers may share it. */
export function until<T>(deadline: Deadline, dueAtMs: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const leftMs = Math.max(0, dueAtMs - deadline.clock.elapsed())
    const cancel = deadline.clock.after(leftMs, () => reject(whyOverdue(deadline, undefined)), {
      keepAlive: true,
    })
    void work.then(resolve, reject).finally(cancel)
  })
}

/** The error for a caller whose time is up, given the last failure, if there was one. */
export function whyOverdue({ clock, label, timeoutMs, heardAtMs }: Deadline, failure: unknown): unknown {
  if (failure && !(failure instanceof NoAnswer)) return failure
  const silentMs = clock.elapsed() - (heardAtMs?.() ?? -Infinity)
  if (silentMs > timeoutMs * 0.75) return new NoAnswer(label, timeoutMs)
  const reason = `${label} is answering, but this call's turn did not come within ${timeoutMs / 1000} s.`
  return new BusinessError('BUSY', reason, 'Too many claims are waiting, or its row is locked. Try again.')
}

/** A wait that ran out, as opposed to a refusal. */
export class NoAnswer extends IdgenError {
  constructor(label: string, timeoutMs: number) {
    super(
      'UNREACHABLE',
      `No answer from ${label} within ${Number((timeoutMs / 1000).toPrecision(2))} s.`,
      'Check that it is running and not overloaded, then try again.',
    )
  }
}

/** At a clean stop, gives claims in flight half a second, so that their numbers can be kept. */
export async function letFinish(clock: Clock, claims: (Promise<void> | undefined)[]): Promise<void> {
  const deadline = { clock, timeoutMs: 500, label: 'a claim', keepAlive: true }
  await withDeadline(deadline, () => Promise.all(claims.filter((claim) => claim !== undefined))).catch(ignore)
}
