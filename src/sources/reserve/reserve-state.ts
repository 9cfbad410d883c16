/**
 * What a reserve may do now. Its file is in one of these states:
 *
 *   unvouched --the database confirms its token-->   vouched     it is drawn from, and topped up
 *   vouched   --a draw cannot be confirmed-->        unvouched   its stock is kept for an outage
 *   any       --a copy, or broken stock, is found--> unvouched   emptied, and later bound afresh
 *   any       --the disk fails-->                    set aside   IDs come straight from the database
 *   set aside --a pause, longer each time-->         unvouched
 *   any       --close-->                             closed
 *
 * Beside that, the database is answering or out. While it is out, a vouched or unvouched file is drawn from
 * with no confirmation. State changes only in synchronous code.
 */
import type { Clock } from '../../base/clock.js'
import { IdgenError } from '../../base/errors.js'
import { ByName } from '../../base/input/business-name.js'
import type { Binding } from './token-log.js'

type FileState =
  { is: 'unvouched' | 'closed' } | { is: 'vouched'; reserve: string } | { is: 'set aside'; untilMs: number }

const FIRST_SET_ASIDE_MS = 5000
const LONGEST_SET_ASIDE_MS = 3_600_000

export class ReserveState {
  /** What the file's stock was tied to at its last use. */
  binding: Binding | undefined
  /** Why the database counts as down, while it does. */
  outage: IdgenError | undefined
  /** The reserves that the database has ever vouched for to this process. */
  readonly everVouched = new Set<string>()
  /** The reserves that gave numbers in an outage, and their stores. */
  readonly drawnInOutage = new Map<string, string>()
  /** Each business's stock, as of this process's last look at it. Others that share the file change it too. */
  levels: ByName<number> = new ByName()
  /** When we last waited for another process's lock on the file. Such a wait is not the database's silence. */
  fileWaitedAtMs = -Infinity
  readonly #clock: Clock
  #file: FileState = { is: 'unvouched' }
  #setAsideMs = FIRST_SET_ASIDE_MS

  constructor(clock: Clock) {
    this.#clock = clock
  }

  get file(): FileState['is'] {
    const file = this.#file
    if (file.is === 'set aside' && this.#clock.elapsed() >= file.untilMs) return 'unvouched'
    return file.is === 'vouched' && file.reserve !== this.binding?.reserve ? 'unvouched' : file.is
  }

  /** Set aside for a fault, and not shown to work since. */
  get isBroken(): boolean {
    return this.#file.is === 'set aside'
  }

  get isUsable(): boolean {
    return this.file === 'vouched' || this.file === 'unvouched'
  }

  vouch(reserve: string): void {
    this.everVouched.add(reserve)
    if (this.isUsable) this.#file = { is: 'vouched', reserve }
  }

  distrust(): void {
    if (this.isUsable) this.#file = { is: 'unvouched' }
  }

  /** The pause grows, because each failed attempt to fill a full disk strands a claim. A lock soon passes. */
  setAside(isLocked: boolean): void {
    if (this.file === 'closed') return
    this.#file = { is: 'set aside', untilMs: this.#clock.elapsed() + (isLocked ? 1000 : this.#setAsideMs) }
    if (!isLocked) this.#setAsideMs = Math.min(LONGEST_SET_ASIDE_MS, this.#setAsideMs * 2)
  }

  close(): void {
    this.#file = { is: 'closed' }
  }
}
