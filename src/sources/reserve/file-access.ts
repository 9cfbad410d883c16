import { type Clock, sleep } from '../../base/clock.js'
import { IdgenError, messageOf, toIdgenError } from '../../base/errors.js'
import type { Emit } from '../../engine/events.js'
import { isLocked } from '../../sql/sqlite/errors.js'
import type { ReserveFile } from './reserve-file.js'
import { ReserveState } from './reserve-state.js'
import { BrokenStock } from './stock.js'

export interface FileAccessOptions {
  path: string
  openFile: () => ReserveFile
  clock: Clock
  emit: Emit
}

/** How long another process may hold the file before it is set aside for a moment. */
const LOCK_PATIENCE_MS = 500

/** Runs transactions on the reserve's file, in order. It waits for a lock on timers, never in SQLite. */
export class FileAccess {
  /** How often the file has been set aside, and so closed. */
  closings = 0
  readonly #options: FileAccessOptions
  readonly #state: ReserveState
  #file: ReserveFile | undefined
  /** The last transaction that is waiting for the lock. */
  #last: Promise<unknown> | undefined

  constructor(options: FileAccessOptions, state: ReserveState) {
    this.#options = options
    this.#state = state
  }

  /**
   * Undefined if the file is set aside, or fails and so comes to be. `work` may run more than once, and
   * `onRollback` hears of each time that did not count.
   */
  transact<T>(work: (file: ReserveFile) => T, onRollback: (error: unknown) => void): Promise<T | undefined> {
    const attempt = (): Promise<T | undefined> => this.#whenUnlocked(work, onRollback)
    const turn = (this.#last ? this.#last.then(attempt, attempt) : attempt()).finally(() => {
      if (this.#last === turn) this.#last = undefined
    })
    return (this.#last = turn)
  }

  setAside(error: unknown): void {
    const { path, emit } = this.#options
    const locked = isLocked(error)
    this.#file?.sqlite.close()
    this.#file = undefined
    this.closings++
    this.#state.setAside(locked)
    const advice =
      error instanceof IdgenError || locked
        ? ''
        : ' Check its path and disk space; delete it if it is corrupt.'
    const cause = messageOf(error).replace(/\.$/, '')
    const message = `Cannot use the reserve ${path}: ${cause}.${advice} Meanwhile IDs come straight from the database.`
    emit({ type: 'reserve-failed', message })
  }

  close(): void {
    this.#state.close()
    this.#file?.sqlite.close()
  }

  async #whenUnlocked<T>(
    work: (file: ReserveFile) => T,
    onRollback: (error: unknown) => void,
  ): Promise<T | undefined> {
    const { clock, openFile } = this.#options
    const giveUpAt = clock.elapsed() + LOCK_PATIENCE_MS
    let wasBroken = false
    while (this.#state.isUsable) {
      try {
        const file = (this.#file ??= openFile())
        return file.sqlite.transaction(() => work(file))
      } catch (error) {
        onRollback(error)
        if (error instanceof BrokenStock && !wasBroken) {
          wasBroken = true
          continue
        }
        if (!isLocked(error) || clock.elapsed() >= giveUpAt) this.setAside(error)
        if (toIdgenError(error).code === 'INTERNAL') throw error
      }
      this.#state.fileWaitedAtMs = clock.elapsed()
      if (this.#state.isUsable) await sleep(clock, 1 + clock.random() * 4, { keepAlive: true })
    }
    return undefined
  }
}
