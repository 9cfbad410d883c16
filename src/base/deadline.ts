import { backoffMs, type Clock, sleep, systemClock } from './clock.js'
import { BusinessError, hasCode, IdgenError, ignore } from './errors.js'
import { type Amount, toAmount } from './input/amount.js'

export interface Deadline {
  clock: Clock
  timeoutMs: number
  /** Who is being waited for. */
  label: string
  /** Ends the wait early. */
  signal?: AbortSignal | undefined
  keepAlive?: boolean
  /** With this, the time starts afresh whenever the count has changed, so it limits silence alone. */
  progress?: (() => number) | undefined
  /** How long ago the other side last completed anything, so that a queue of our own is not blamed on it. */
  silentForMs?: (() => number) | undefined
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
  const { clock, timeoutMs, label, signal, keepAlive, progress } = deadline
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
    let heard = progress?.()
    let ticksLeft = TICKS
    const tick = (): void => {
      const before = heard
      heard = progress?.()
      ticksLeft = heard === before ? ticksLeft - 1 : TICKS
      if (ticksLeft === 0) abort(new NoAnswer(label, timeoutMs))
      else cancel = clock.after(timeoutMs / TICKS, tick, keepAlive)
    }
    let cancel = clock.after(timeoutMs / TICKS, tick, keepAlive)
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

/** Repeats `work` for a waiting caller, while its errors are worth it and time is left. */
export async function withRetries<T>(
  deadline: Deadline,
  isWorthRetrying: (error: unknown) => boolean,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { clock } = deadline
  const giveUpAt = clock.elapsed() + deadline.timeoutMs
  let refusal: unknown
  for (let failures = 1; ; failures++) {
    const timeoutMs = Math.min(attemptMsOf(deadline.timeoutMs), giveUpAt - clock.elapsed())
    try {
      return await withDeadline({ ...deadline, timeoutMs, keepAlive: true }, work)
    } catch (error) {
      // The last attempt may be cut short, and then says less than the one before.
      if (!(error instanceof NoAnswer) || timeoutMs === attemptMsOf(deadline.timeoutMs)) refusal = error
      const leftMs = giveUpAt - clock.elapsed()
      if (!isWorthRetrying(error)) throw whyOverdue({ ...deadline, timeoutMs }, refusal)
      if (leftMs < deadline.timeoutMs / 20) throw whyOverdue(deadline, refusal)
      // A full server is not helped by quick retries. Near the end the pauses shrink, to fit in a few more.
      const pauseMs = Math.min(
        backoffMs(clock, failures, hasCode(error, 'BUSY') ? 250 : undefined),
        (leftMs * (1 + clock.random())) / 5,
      )
      await sleep(clock, pauseMs, true)
    }
  }
}

/** The error for a caller whose time is up, given the last failure, if there was one. */
export function whyOverdue(
  { label, timeoutMs, silentForMs }: Omit<Deadline, 'clock'>,
  failure: unknown,
): unknown {
  if (failure && !(failure instanceof NoAnswer)) return failure
  if ((silentForMs?.() ?? Infinity) > timeoutMs * 0.75) return new NoAnswer(label, timeoutMs)
  const reason = `${label} is answering, but this call's turn did not come within ${timeoutMs / 1000} s.`
  return new BusinessError('BUSY', reason, 'Too many claims are waiting, or its row is locked. Try again.')
}

/** Repeats `work` for up to `wait` seconds, while the database is not there yet. */
export async function whileStarting<T>(
  { wait = 0, onWait, signal }: WaitOptions,
  work: () => Promise<T>,
): Promise<T> {
  const giveUpAt = systemClock.elapsed() + toAmount(wait, '--wait', 86_400) * 1000
  for (;;) {
    try {
      return await work()
    } catch (error) {
      if (!hasCode(error, 'UNREACHABLE', 'BUSY') || systemClock.elapsed() >= giveUpAt || signal?.aborted)
        throw error
      onWait?.(error)
      await sleep(systemClock, 250, true)
    }
  }
}

export interface WaitOptions {
  /** Seconds to wait for a database that is still starting. */
  wait?: Amount | undefined
  /** Hears why the wait goes on. */
  onWait?: ((error: IdgenError) => void) | undefined
  /** Ends the wait. */
  signal?: AbortSignal | undefined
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
