import { isOutage, LockTimeout, toIdgenError } from '../base/errors.js'
import { ByName } from '../base/input/business-name.js'
import { CHECK_BATCH, type CheckAllRequest, type CheckRequest, type Verdicts } from '../engine/source.js'
import type { Connection } from '../sql/connection.js'
import type { SequenceRow } from '../sql/tables/sequence-row.js'
import { haltIfRestored } from '../sql/tables/sequence-writes.js'
import { isAnyLocked, type Reading, readSequence, readSignatures } from '../sql/tables/sequence.js'
import type { KnownRows } from './known-rows.js'
import type { MarkBook } from './mark-book.js'
import { locked } from './plan-claim.js'
import { restored } from './rewind-guard.js'
import { CHECKING, type Purpose, type RowGuard } from './row-guard.js'

export interface RowChecksOptions {
  guard: RowGuard
  known: KnownRows
  marks: MarkBook
}

/** Reads businesses' rows and puts them through the guard, one at a time or many at once. */
export class RowChecks {
  readonly #options: RowChecksOptions

  constructor(options: RowChecksOptions) {
    this.#options = options
  }

  /** Gives the row once it is fit to claim from, or throws the reason why it is not. */
  async settle(
    connection: Connection,
    business: string,
    request: CheckRequest,
    purpose: Purpose,
  ): Promise<SequenceRow> {
    const ours = this.#options.marks.of(business)
    const reading = await this.#read(connection, [business])
    return this.#settle(connection, business, reading, request, { ...purpose, ours })
  }

  /** One narrow query. Only rows that have changed in more than their counter are then read whole. */
  async checkAll(connection: Connection, businesses: string[], request: CheckAllRequest): Promise<Verdicts> {
    const verdicts: Verdicts = new ByName()
    const signed = await readSignatures(connection, filterFor(businesses))
    const changed = businesses.filter((name) => {
      const verdict = this.#options.known.verdictIfSame(name, signed.get(name), request.marksOf?.(name))
      if (verdict) verdicts.set(name, verdict)
      return !verdict
    })
    if (changed.length > 0) await this.#checkWhole(connection, changed, request, verdicts)
    return verdicts
  }

  async #checkWhole(
    connection: Connection,
    names: string[],
    { signal, marksOf }: CheckAllRequest,
    verdicts: Verdicts,
  ): Promise<void> {
    const { guard, known, marks } = this.#options
    // Taken before the read, or each claim that is made meanwhile would look like a counter that went back.
    const ours = new Map(names.map((name) => [name, marks.of(name)]))
    let lock: LockTimeout | undefined
    let reading = await this.#read(connection, filterFor(names))
    guard.admit(reading)
    if (reading.rows.some((row) => row.isRestored && row.haltMark === 0n)) {
      await haltIfRestored(connection).catch((error: unknown) =>
        error instanceof LockTimeout ? (lock = error) : Promise.reject(error),
      )
      reading = await this.#read(connection, filterFor(names))
    }
    const rows = new ByName(reading.rows.map((row) => [row.name, row]))
    for (const name of names) {
      const row = rows.get(name)
      const request = { signal, marks: marksOf?.(name) }
      try {
        // One lock is waited for. A second for each of many would use up the time of the whole check.
        if (lock && row?.isRestored) throw restored(connection.label)
        if (lock && row && guard.isUnsettled(row, request.marks) && (await isAnyLocked(connection, [name])))
          throw lock
        const own = { ...reading, rows: row ? [row] : [] }
        const purpose = { ...CHECKING, ours: ours.get(name) }
        verdicts.set(name, known.remember(await this.#settle(connection, name, own, request, purpose)))
      } catch (error) {
        if (error instanceof LockTimeout) verdicts.set(name, locked(name, connection.label, (lock = error)))
        else if (isOutage(error) || signal.aborted) throw error
        else verdicts.set(name, known.rememberRefusal(row, toIdgenError(error)))
      }
    }
  }

  #read(connection: Connection, names: string[]): Promise<Reading> {
    return this.#options.known.timing(connection.dialect, () => readSequence(connection, names))
  }

  #settle(
    connection: Connection,
    business: string,
    reading: Reading,
    request: CheckRequest,
    purpose: Purpose,
  ): Promise<SequenceRow> {
    const { guard, known } = this.#options
    return guard.settle(connection, business, reading, request, purpose).catch((error: unknown) => {
      known.forget(business)
      throw error
    })
  }
}

/** For more than a batch, reading every row is cheaper than naming them. */
function filterFor(names: string[]): string[] {
  return names.length > CHECK_BATCH ? [] : names
}
