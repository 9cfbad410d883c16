import { BusinessError, hasCode, IdgenError, ignore, LockTimeout } from '../base/errors.js'
import { ByName, unknownBusiness } from '../base/input/business-name.js'
import { largest } from '../base/input/integer.js'
import type { Emit } from '../engine/events.js'
import type { CheckRequest, Marks } from '../engine/source.js'
import type { Connection } from '../sql/connection.js'
import { requireUsableSchema } from '../sql/schema/status.js'
import type { SequenceRow } from '../sql/tables/sequence-row.js'
import { haltIfBelow, haltIfRestored, haltRow, jumpBy } from '../sql/tables/sequence-writes.js'
import { type Reading, readOnlyError, readSequence } from '../sql/tables/sequence.js'
import { type StoreRow, writeMembers } from '../sql/tables/store.js'
import { describeJump, dueJump, hasNewLife, settledIn, spanOf } from './jump.js'
import { MarkBook } from './mark-book.js'
import { clockLeap, retired } from './plan-claim.js'
import {
  halted,
  impossibleMark,
  isHaltedRow,
  isImpossibleMark,
  isInNextPeriod,
  lost,
  restored,
} from './rewind-guard.js'

export interface RowGuardOptions {
  label: string
  marks: MarkBook
  emit: Emit
  /** Why the database does not belong with the other members listed, if it does not. */
  checkMembership?: ((store: StoreRow) => IdgenError | undefined) | undefined
}

export interface Purpose {
  isClaiming: boolean
  /** This process's marks when the row was asked for. A later one is expected to be past what was read. */
  ours?: Marks | undefined
}

export const CHECKING: Purpose = { isClaiming: false }

/** Decides whether a business's row may be claimed from, and makes the halt or the jump that it needs first. */
export class RowGuard {
  /** Who the database was at the last contact. */
  store: StoreRow | undefined
  readonly #options: RowGuardOptions
  /** Two of our own claims got the same numbers, so the counter went back between them. Kept until it is halted. */
  readonly repeated: ByName<true> = new ByName()

  constructor(options: RowGuardOptions) {
    this.#options = options
  }

  /** The highest mark that counts against the row. The floor is one that even a fresh process has. */
  markOf(row: SequenceRow, given: Marks | undefined, ours = this.#options.marks.of(row.name)): bigint {
    const unjudged = this.unjudgedMark(row, given, ours)
    if (unjudged) throw impossibleMark(row, unjudged)
    const [own, others] = [this.#counted(row, ours), this.#counted(row, given)]
    return largest(row.floor - 1n, own, isImpossibleMark(row, others) ? 0n : others)
  }

  /** A mark that can neither be passed over nor halt the business. */
  unjudgedMark(
    row: SequenceRow,
    given: Marks | undefined,
    ours = this.#options.marks.of(row.name),
  ): bigint | undefined {
    const [own, others] = [this.#markHere(ours), this.#markHere(given)]
    const mark = isImpossibleMark(row, others) ? others : isInNextPeriod(row, own) ? own : undefined
    return mark && !row.overruled.includes(mark) && !isHaltedRow(row) ? mark : undefined
  }

  /** Whether a row calls for a write or a refusal that is new, and so has to go through `settle`. */
  isUnsettled(row: SequenceRow, given: Marks | undefined): boolean {
    if (this.repeated.has(row.name)) return true
    const ours = this.#options.marks.of(row.name)
    if (row.isLeap || (row.isRestored && row.haltMark === 0n) || this.unjudgedMark(row, given, ours))
      return true
    const mark = this.markOf(row, given, ours)
    return row.value < mark && row.haltMark < mark
  }

  /** Gives the row once it is fit to claim from, or throws the reason why it is not. */
  async settle(
    connection: Connection,
    business: string,
    reading: Reading,
    request: CheckRequest,
    { isClaiming, ours }: Purpose,
  ): Promise<SequenceRow> {
    for (let isReread = false; ;) {
      request.signal.throwIfAborted()
      this.admit(reading)
      const [row] = reading.rows
      if (!row) throw this.missing(business, request.marks)
      const mark = this.markOf(row, request.marks, ours)
      if (row.isRestored && row.haltMark === 0n) {
        // One who may not write, or is kept from it by a lock, is told of the halt all the same.
        await haltIfRestored(connection)
          .then(() => haltRow(connection, row))
          .catch((error: unknown) =>
            Promise.reject(
              hasCode(error, 'ACCESS_DENIED') || error instanceof LockTimeout
                ? restored(connection.label)
                : error,
            ),
          )
      } else if (this.repeated.has(business)) {
        if (isHaltedRow(row)) this.repeated.delete(business)
        else await haltRow(connection, row)
      } else if (!isHaltedRow(row) && !row.isLeap && hasNewLife(row) && (isClaiming || row.value < mark)) {
        await this.#jump(connection, row)
      } else if (row.value < mark && row.haltMark < mark) {
        await haltIfBelow(connection, row, mark)
      } else if (!isReread && reading.store.members.length < (this.store?.members.length ?? 0)) {
        // It may only be a late reply, from just before the set was formed.
        isReread = true
      } else {
        await this.#restoreMembers(connection, reading.store)
        return this.judge(row, reading.store)
      }
      reading = await readSequence(connection, [business])
    }
  }

  /** Throws unless the database as a whole is the one that we may claim from. */
  admit({ store, isReadOnly }: Pick<Reading, 'store' | 'isReadOnly'>): void {
    const { label } = this.#options
    if (isReadOnly) throw readOnlyError(label)
    requireUsableSchema(store, label)
    if (store.member === (this.store ??= store).member) return
    throw new IdgenError(
      'WRONG_STORE',
      `${label} is no longer the store that this process connected to.`,
      'Put the right database back; if the change is meant, advance its counters and restart the process.',
    )
  }

  judge(row: SequenceRow, store: StoreRow): SequenceRow {
    const { label, checkMembership } = this.#options
    if (store.members.length < (this.store?.members.length ?? 0) || row.stride < store.members.length) {
      throw new IdgenError(
        'WRONG_STORE',
        `${row.name} on ${label} has lost its share of the set, as after a restore from an old backup.`,
        'Run `idgen init --set` with every member.',
      )
    }
    if (row.retired) throw retired(row.name)
    if (isHaltedRow(row)) throw halted(row, label)
    if (row.isLeap) throw clockLeap(row)
    if (row.paused)
      throw new BusinessError(
        'FAILED',
        `${row.name} is being altered.`,
        'If that was interrupted, run it again.',
      )
    const objection = checkMembership?.(store)
    if (objection) throw objection
    this.store = store
    return row
  }

  missing(business: string, given: Marks | undefined): IdgenError {
    const mark = largest(this.#markHere(this.#options.marks.of(business)), this.#markHere(given))
    return mark > 0n ? lost(business, mark, this.#options.label) : unknownBusiness(business)
  }

  #markHere(marks: Marks | undefined): bigint {
    return marks?.get(this.store?.member ?? '') ?? 0n
  }

  #counted(row: SequenceRow, marks: Marks | undefined): bigint {
    const mark = this.#markHere(marks)
    return row.overruled.includes(mark) ? 0n : mark
  }

  async #jump(connection: Connection, row: SequenceRow): Promise<void> {
    const jump = dueJump(row)
    const isCluster = await connection.dialect.server?.isCluster(connection)
    const written = await jumpBy(
      connection,
      row,
      spanOf(row, jump),
      settledIn(row, connection.witness, jump, isCluster),
    )
    if (jump && written) {
      const { count, cause, wasCut } = jump
      this.#options.emit({
        type: 'jump',
        business: row.name,
        count,
        cause,
        wasCut,
        message: describeJump(row.name, jump),
      })
    }
  }

  /**
   * A member that was restored to before its set would give a fresh process every number, not just its share.
   * Writing the list of members back makes such a process see that the row lacks its share, and refuse.
   */
  async #restoreMembers(connection: Connection, store: StoreRow): Promise<void> {
    const members = this.store?.members ?? []
    if (members.length > store.members.length) await writeMembers(connection, members).catch(ignore)
  }
}
