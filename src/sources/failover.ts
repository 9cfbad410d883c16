import type { Clock } from '../base/clock.js'
import { withDeadline } from '../base/deadline.js'
import {
  type ErrorCode,
  hasCode,
  type IdgenError,
  ignore,
  isTransient,
  toIdgenError,
} from '../base/errors.js'
import { ByName } from '../base/input/business-name.js'

/** How long one target may keep a caller waiting when another could answer. */
const PATIENCE_MS = 200
/** How long a target that failed stays at the back of the line. */
const COOL_OFF_MS = 5000
/** When every target fails, the error that says most about the whole. */
const PRECEDENCE: ErrorCode[] = [
  'WRONG_STORE',
  'RETIRED',
  'HALTED',
  'UNKNOWN_BUSINESS',
  'UNREACHABLE',
  'BUSY',
]

export interface FailoverOptions<T> {
  targets: T[]
  clock: Clock
  attemptMs: number
}

type Call<T, R> = (target: T, signal: AbortSignal) => Promise<R>

export interface Answers<R> {
  values: R[]
  errors: IdgenError[]
  /** Whether every target gave a value or a firm refusal. */
  complete: boolean
}

/** Spreads calls over the members of a set, or instances of the service, and routes around the dead. */
export class Failover<T extends { label: string; heardAtMs?(): number }> {
  readonly #options: FailoverOptions<T>
  readonly #downUntilMs = new Map<T, number>()
  readonly #turns = new ByName<number>()
  readonly #openQuestions: Map<T, Set<string>>

  constructor(options: FailoverOptions<T>) {
    this.#options = options
    this.#openQuestions = new Map(options.targets.map((target) => [target, new Set()]))
  }

  /**
   * The first value that any target gives, taking turns per `key`. The next target is asked as soon as one
   * fails or is slow, so a frozen one costs a moment. What a slow one still claims is a gap.
   */
  first<R>(key: string, signal: AbortSignal, call: Call<T, R>): Promise<R> {
    const { clock, targets } = this.#options
    const turn = this.#turns.get(key) ?? Math.floor(clock.random() * targets.length)
    this.#turns.set(key, (turn + 1) % targets.length)
    const rotated = [...targets.slice(turn), ...targets.slice(0, turn)]
    const queue = rotated.toSorted((a, b) => Number(this.#isDown(a)) - Number(this.#isDown(b)))
    const errors: IdgenError[] = []
    const losers = new AbortController()
    let cancelTimer: (() => void) | undefined
    let onAbort = ignore

    return new Promise<R>((resolve, reject) => {
      const askNext = (): void => {
        cancelTimer?.()
        const target = queue.shift()
        if (!target || losers.signal.aborted) return
        cancelTimer = clock.after(PATIENCE_MS, () => {
          this.#markDown(target)
          askNext()
        })
        this.#ask(target, call, { signal: losers.signal }).then(resolve, (error: unknown) => {
          errors.push(toIdgenError(error))
          if (hasCode(error, 'WRONG_STORE') || errors.length === targets.length) reject(worstOf(errors))
          else askNext()
        })
      }
      signal.throwIfAborted()
      onAbort = () => reject(signal.reason)
      // Not with the option `signal`, under which Node 20 keeps a call that never ends in memory for good.
      signal.addEventListener('abort', onAbort)
      askNext()
    }).finally(() => {
      cancelTimer?.()
      signal.removeEventListener('abort', onAbort)
      losers.abort()
    })
  }

  /**
   * Asks every target. Once one has given a value, the others get a moment, or none if they are down. A call that
   * nobody is `waiting` for goes on, but only for the time of one attempt, or they would pile up on a slow target.
   * Where even a late answer matters, name the `question`: one call for each goes on while the target is answering.
   */
  all<R>(call: Call<T, R>, waiting?: AbortSignal, question?: string): Promise<Answers<R>> {
    const { clock, targets } = this.#options
    const values: R[] = []
    const errors: IdgenError[] = []
    const pending = new Set(targets)
    let cancelTimer: (() => void) | undefined

    return new Promise((resolve, reject) => {
      const finish = (): void => {
        cancelTimer?.()
        const complete = pending.size === 0 && !errors.some(isTransient)
        for (const target of pending) if (!this.#isDown(target)) this.#markDown(target)
        pending.clear()
        const refusal = refusalOf(values, errors)
        if (refusal) reject(refusal)
        else resolve({ values: [...values], errors: [...errors], complete })
      }
      for (const target of targets) {
        const open = this.#openQuestions.get(target)
        const isKept = question !== undefined && !open?.has(question)
        if (isKept) open?.add(question)
        const isAwaited = (): boolean => isKept || (pending.has(target) && !waiting?.aborted)
        void this.#ask(target, call, { isAwaited })
          .then(
            (value) => values.push(value),
            (error: unknown) => errors.push(toIdgenError(error)),
          )
          .then(() => {
            if (isKept) open?.delete(question)
            if (!pending.delete(target)) return
            const settled = values.length > 0 && [...pending].every((other) => this.#isDown(other))
            if (pending.size === 0 || settled) finish()
            else if (values.length > 0 || errors.some((error) => error.code === 'UNKNOWN_BUSINESS')) {
              cancelTimer ??= clock.after(PATIENCE_MS, finish)
            }
          })
      }
    })
  }

  async #ask<R>(
    target: T,
    call: Call<T, R>,
    { signal, isAwaited = () => true }: { signal?: AbortSignal; isAwaited?: () => boolean },
  ): Promise<R> {
    const { clock, attemptMs } = this.#options
    const heardAtMs = (): number => (isAwaited() ? target.heardAtMs?.() : undefined) ?? -Infinity
    try {
      const deadline = { clock, timeoutMs: attemptMs, label: target.label, signal, heardAtMs }
      const value = await withDeadline(deadline, (attempt) => call(target, attempt))
      this.#downUntilMs.delete(target)
      return value
    } catch (error) {
      if (isTransient(error) && !signal?.aborted) this.#markDown(target)
      throw error
    }
  }

  #isDown(target: T): boolean {
    return (this.#downUntilMs.get(target) ?? -Infinity) > this.#options.clock.elapsed()
  }

  #markDown(target: T): void {
    this.#downUntilMs.set(target, this.#options.clock.elapsed() + COOL_OFF_MS)
  }
}

/** Fails on a target that is there but wrongly set up. One that is merely down is routed around. */
export function refuseMisconfigured({ errors }: Answers<unknown>): void {
  const firm = errors.find((error) => !isTransient(error))
  if (firm) throw firm
}

/** One target's value is enough, unless another shows that they are not of one store. */
export function refusalOf(values: unknown[], errors: IdgenError[]): IdgenError | undefined {
  return values.length === 0 || errors.some((error) => error.code === 'WRONG_STORE')
    ? worstOf(errors)
    : undefined
}

function worstOf(errors: IdgenError[]): IdgenError | undefined {
  return PRECEDENCE.flatMap((code) => errors.filter((error) => error.code === code))[0] ?? errors[0]
}
