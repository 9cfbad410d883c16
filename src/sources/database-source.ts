import { backoffMs, type Clock, sleep } from '../base/clock.js'
import { WriteConflict } from '../base/errors.js'
import { countFor } from '../engine/run.js'
import type {
  BusinessState,
  CheckAllRequest,
  CheckRequest,
  ClaimRequest,
  Segment,
  Verdicts,
} from '../engine/source.js'
import type { Readable } from '../format/definition.js'
import { formatOf } from '../format/format.js'
import type { Connection, Database } from '../sql/connection.js'
import { refuseUnsafe } from '../sql/dialect.js'
import { ConnectionPool } from '../sql/pool.js'
import { requireUsableSchema } from '../sql/schema/status.js'
import { type TokenTable, tokenTable } from '../sql/tables/reserve.js'
import { claimFrom } from '../sql/tables/sequence-claim.js'
import type { SequenceRow } from '../sql/tables/sequence-row.js'
import { isAnyLocked, named, readAsClaim, readGenes, readNames } from '../sql/tables/sequence.js'
import { readStoreAndSafety, type StoreRow } from '../sql/tables/store.js'
import { ClaimLine, type Ticket } from './claim-line.js'
import { ClaimQueue } from './claim-queue.js'
import { KnownRows } from './known-rows.js'
import { MarkBook } from './mark-book.js'
import { planClaim } from './plan-claim.js'
import { RowChecks } from './row-checks.js'
import { CHECKING, RowGuard, type RowGuardOptions } from './row-guard.js'
import type { StoreTier } from './tier.js'

export interface DatabaseSourceOptions extends Omit<RowGuardOptions, 'label'> {
  database: Database
  clock: Clock
  idleMs: number
}

/** Claims from one sequence table, on MySQL or SQLite. */
export class DatabaseSource implements StoreTier {
  readonly label: string
  readonly labels: string[]
  readonly #marks: MarkBook
  readonly #clock: Clock
  readonly #pool: ConnectionPool
  readonly #guard: RowGuard
  readonly #queue: ClaimQueue
  readonly #known: KnownRows
  readonly #rows: RowChecks

  constructor(options: DatabaseSourceOptions) {
    this.label = options.database.label
    this.labels = [this.label]
    this.#marks = options.marks
    this.#clock = options.clock
    this.#guard = new RowGuard({ ...options, label: this.label })
    this.#known = new KnownRows(options.clock, this.#guard)
    this.#rows = new RowChecks({ guard: this.#guard, known: this.#known, marks: this.#marks })
    const line = new ClaimLine({
      clock: options.clock,
      alone: (ticket, mayWait) => this.#claimAlone(ticket, mayWait),
    })
    this.#queue = new ClaimQueue({
      label: this.label,
      claim: (business, request) => line.claim(business, request),
      isLocked: (business, signal) =>
        this.#pool.use(signal, (connection) => isAnyLocked(connection, [business])),
      countOf: (business, request) => {
        const row = this.#known.rowOf(business)
        const mark = request.marks?.get(this.storeRow?.member ?? '') ?? 0n
        return row && mark <= row.value ? countFor(request, row) : undefined
      },
    })
    this.#pool = new ConnectionPool({ ...options, vet: (connection) => this.#vet(connection) })
  }

  /** Who the database was at the last contact. */
  get storeRow(): StoreRow | undefined {
    return this.#guard.store
  }

  get id(): string | undefined {
    return this.storeRow?.id
  }

  /** Vetting the first connection is all that it takes. */
  async open(signal: AbortSignal): Promise<void> {
    if (!this.storeRow) await this.#pool.use(signal, async () => undefined)
  }

  ping(signal: AbortSignal): Promise<void> {
    return this.#pool.use(signal, readAsClaim).then((reading) => this.#guard.admit(reading))
  }

  claim(business: string, request: ClaimRequest): Promise<Segment> {
    return this.#queue.claim(business, request)
  }

  /** One round trip while the row is as we knew it. */
  #claimAlone({ business, request }: Ticket, mayWait: boolean): Promise<Segment> {
    return this.#pool.use(request.signal, async (connection) => {
      if (!mayWait) await connection.batch(connection.dialect.lockRows(named([business])))
      let conflicts = 0
      let known = this.#known.fitToClaim(business, request)
      for (;;) {
        const row = known ?? (await this.#rows.settle(connection, business, request, { isClaiming: true }))
        try {
          const segment = await this.#claimFrom(connection, row, request, { isFresh: !known })
          if (segment) return segment
          known = undefined
        } catch (error) {
          if (!(error instanceof WriteConflict)) throw error
          // A rival on another node of a cluster won. Rivals that try again at once keep aborting each other.
          conflicts++
          await sleep(this.#clock, backoffMs(this.#clock, Math.min(conflicts, 5)))
          known = row
        }
      }
    })
  }

  /** Gives the segment if the claim holds good. `isFresh` says that the row has just been read. */
  async #claimFrom(
    connection: Connection,
    row: SequenceRow,
    request: ClaimRequest,
    { isFresh }: { isFresh: boolean },
  ): Promise<Segment | undefined> {
    // Nothing is claimed that could not be rendered.
    formatOf(row)
    const claim = planClaim(row, request, this.#guard.markOf(row, request.marks))
    const meetsLaterClaim = this.#marks.watch(row.name)
    const after = await claimFrom(connection, row, claim)
    if (after === 'changed') return undefined
    if (after === 'restored') return void this.#guard.repeated.set(row.name, true)
    const first = after.value - (claim.count - 1n) * BigInt(row.stride)
    const run = { first, count: Number(claim.count), stride: row.stride, member: row.store.member }
    const isRepeat = meetsLaterClaim(run)
    this.#marks.record(row.name, run)
    if (isRepeat) return void this.#guard.repeated.set(row.name, true)
    const { definition, floor, storeTimeMs } = this.#known.remember(after, isFresh)
    return { definition, floor, storeTimeMs, ...run }
  }

  check(business: string, request: CheckRequest): Promise<BusinessState> {
    return this.#pool.use(request.signal, async (connection) => {
      return this.#known.remember(await this.#rows.settle(connection, business, request, CHECKING))
    })
  }

  checkAll(businesses: string[], request: CheckAllRequest): Promise<Verdicts> {
    return this.#pool.use(request.signal, (connection) =>
      this.#rows.checkAll(connection, businesses, request),
    )
  }

  names(signal: AbortSignal): Promise<{ names: string[]; complete: boolean }> {
    return this.#pool.use(signal, readNames).then((names) => ({ names, complete: true }))
  }

  genes(signal: AbortSignal): Promise<Readable[]> {
    return this.#pool.use(signal, readGenes)
  }

  async tokens(member: string | undefined, signal: AbortSignal): Promise<TokenTable | undefined> {
    await this.open(signal)
    const own = this.storeRow?.member
    return own && (member ?? own) === own ? tokenTable(this.#pool, own, signal) : undefined
  }

  has(member: string): boolean {
    return this.storeRow?.member === member
  }

  progress(): number {
    return this.#pool.progress
  }

  silentForMs(): number {
    return this.#pool.silentForMs
  }

  close(): void {
    this.#pool.close()
  }

  async #vet(connection: Connection): Promise<void> {
    const { store, safety } = await readStoreAndSafety(connection)
    refuseUnsafe(safety, requireUsableSchema(store, this.label).allowsUnsafe)
    this.#guard.store ??= store
  }
}
