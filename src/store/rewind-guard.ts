import type { Connection } from '../database/database.js'
import { IdgenError } from '../errors.js'
import { DEFAULT_MAX_STEP } from '../format/definition.js'
import { largest, smallest } from '../input/integer.js'
import type { SequenceRow } from './sequence-row.js'

/** The margin, in claims of max-step, for what other nodes took without leaving a mark. */
const MARGIN_CLAIMS = 100n

/** The end of one's own acknowledged claims, by business and member. */
export class MarkBook {
  readonly #marks = new Map<string, Map<string, bigint>>()

  of(business: string): ReadonlyMap<string, bigint> {
    return this.#marks.get(business.toLowerCase()) ?? new Map()
  }

  raise(business: string, member: string, mark: bigint): void {
    const marks = new Map(this.of(business))
    this.#marks.set(business.toLowerCase(), marks.set(member, largest(mark, marks.get(member) ?? 0n)))
  }
}

/** Shared by every connection of the process. Member ids are random, so stores cannot mix. */
export const processMarks: MarkBook = new MarkBook()

/** The database makes the comparison itself, so a stale or late read cannot halt a healthy business. */
export async function haltIfBelow(connection: Connection, name: string, mark: bigint): Promise<void> {
  await connection.query(
    `UPDATE idgen_sequence SET halt_mark = ?, revision = revision + 1
     WHERE name = ? AND value < ? AND halt_mark < ?`,
    [mark, name, mark, mark],
  )
}

/** Where a halted business may resume. The margin takes at most half of what is left. */
export function resumePoint(row: SequenceRow): { known: bigint; margin: bigint; next: bigint } {
  const known = largest(row.haltMark, row.value)
  const generous = MARGIN_CLAIMS * BigInt(row.maxStep) * BigInt(row.stride)
  const margin = smallest(generous, largest(0n, row.ceiling - known + 1n) / 2n)
  return { known, margin, next: known + margin + 1n }
}

export function halted(row: SequenceRow, label: string): IdgenError {
  const { known, margin, next } = resumePoint(row)
  return new IdgenError(
    'HALTED',
    `${row.name} is halted on ${label}: its counter went back to ${row.value}, but numbers up to at least ${known} were claimed.`,
    `Run \`idgen advance ${row.name} --to ${next}\`, which adds a margin of ${margin}.`,
  )
}

/** The furthest rewind of all: to before the business was registered. */
export function lost(name: string, mark: bigint, label: string): IdgenError {
  const margin = MARGIN_CLAIMS * BigInt(DEFAULT_MAX_STEP)
  return new IdgenError(
    'HALTED',
    `${name} is gone from ${label}, but numbers up to at least ${mark} were claimed.`,
    `Register it again with its old settings and --start ${mark + margin + 1n}, which adds a margin of ${margin}.`,
  )
}
