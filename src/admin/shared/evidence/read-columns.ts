import { invalidOption, quoted, type Wording } from '../../../base/errors.js'
import { largest } from '../../../base/input/integer.js'
import type { Readable } from '../../../format/definition.js'
import { formatOf } from '../../../format/format.js'
import { numberUpTo, whyNotIntegers } from '../../../format/integer-ids.js'
import { type Column, type ColumnFacts, nameOf } from '../../../sql/column.js'
import type { Connection } from '../../../sql/connection.js'
import { hasRows, readHighest, scanColumn } from '../../../sql/tables/user-column.js'
import type { Member } from '../members.js'
import type { Tally } from './tally.js'

/** `TABLE.COLUMN` or `DATABASE.TABLE.COLUMN`, where `*` in the name of a table or database stands for anything. */
export type Above = string | readonly string[]

/** The next step for a user whose column holds no IDs, but may count them. `next` is the first unused number. */
export type WithNumber = (next: bigint) => Wording | undefined

/** What was found out about one column on one database. */
export interface ColumnRange {
  database: string
  column: string
  /** Its table has no row, and nothing shows that it ever had one. */
  isEmpty: boolean
  /** Of an integer column, the first value that it cannot have used. */
  next?: string
  /** Of an integer column, the most that its type holds. */
  max?: string
}

/** What a column's values showed. */
interface Values {
  hasIds: boolean
  /** A value that it holds or has held, for an error to show. */
  example: string | undefined
  bounds?: Pick<ColumnRange, 'next' | 'max'>
}

type ColumnRead = Values & { range: ColumnRange }

/** Reads each column on every member that has it. */
export async function readColumns(
  members: Member[],
  above: Above,
  tally: Tally,
  withNumber: WithNumber | undefined,
): Promise<ColumnRange[]> {
  // Two patterns may match the same column, which is then read once.
  const done = new Map<string, ColumnRead>()
  for (const pattern of parseColumns(above)) {
    const reads: ColumnRead[] = []
    for (const member of members) {
      for (const column of await columnsOf(member, pattern)) {
        const key = `${member.label} ${nameOf(column)}`
        const read = done.get(key) ?? (await readColumn(member, column, tally))
        if (!read) continue
        done.set(key, read)
        reads.push(read)
      }
    }
    if (reads.length === 0)
      throw invalidOption(
        'above',
        `There is no column ${quoted(nameOf(pattern))}, or this user may not read it.`,
      )
    if (!reads.some(({ hasIds }) => hasIds)) refuseOtherValues(reads, tally, withNumber)
  }
  return [...done.values()].map(({ range }) => range)
}

export function parseColumns(above: Above): Column[] {
  const texts = [above].flat().flatMap((list) => String(list).split(','))
  // An empty array is refused like an empty name, as it would otherwise move nothing.
  return (texts.length > 0 ? texts : ['']).map(parseColumn)
}

function parseColumn(text: string): Column {
  const unquoted = text.split('.').map((part) => part.trim().replace(/^([`"])(.*)\1$/, '$2'))
  const [name, table, schema] = unquoted.toReversed()
  if (name && table && unquoted.length <= 3 && schema !== '') return { schema, table, name }
  throw invalidOption(
    'above',
    (spell) => `${spell('above')} takes TABLE.COLUMN, such as orders.id or orders_*.id, not ${quoted(text)}.`,
  )
}

async function columnsOf({ connection }: Member, pattern: Column): Promise<Column[]> {
  return nameOf(pattern).includes('*') ? connection.dialect.findColumns(connection, pattern) : [pattern]
}

/** Undefined if the member has no such column. */
async function readColumn(member: Member, column: Column, tally: Tally): Promise<ColumnRead | undefined> {
  const { connection } = member
  const facts = await connection.dialect.readColumn(connection, column)
  if (!facts) return undefined
  // This comes first, so that a row which is inserted during the read is not taken for one that has no ID.
  const wasEmpty = !(await hasRows(connection, column))
  const values =
    facts.kind === 'text'
      ? await readEveryValue(connection, column, tally)
      : await readIntegers(connection, column, facts, tally)
  const isEmpty = values.example === undefined && wasEmpty
  return { ...values, range: { database: member.label, column: nameOf(column), isEmpty, ...values.bounds } }
}

async function readEveryValue(connection: Connection, column: Column, tally: Tally): Promise<Values> {
  const name = nameOf(column)
  const before = tally.idsRead
  let example: string | undefined
  await scanColumn(connection, column, (values) => {
    for (const value of values) {
      const hasId = tally.add(value)
      if (!hasId && value.trim() === '') continue
      example ??= value
      if (!hasId) tally.addUnread(name, value)
    }
    tally.flush()
  })
  return { hasIds: tally.idsRead > before, example }
}

async function readIntegers(
  connection: Connection,
  column: Column,
  { lastGenerated, max }: ColumnFacts & { kind: 'integer' },
  tally: Tally,
): Promise<Values> {
  const business = requireIntegerIds(column, tally)
  const stored = await readHighest(connection, column)
  // Rows get deleted, so the column may have held more than it does.
  const highest = largest(0n, stored ?? 0n, lastGenerated)
  const number = numberUpTo(business, highest)
  const idsBefore = tally.idsRead
  // In a set the highest value is of one member's share, and tells nothing about the others.
  if (number === undefined || tally.stride > 1) await readEveryValue(connection, column, tally)
  if (number) tally.addNumber(business, number, String(highest))
  if (number === undefined && lastGenerated > largest(0n, stored ?? 0n)) {
    tally.add(String(lastGenerated))
    tally.flush()
  }
  const hasIds = Boolean(number) || tally.idsRead > idsBefore
  const example = stored ?? (lastGenerated > 0n ? lastGenerated : undefined)
  return { hasIds, example: example?.toString(), bounds: { next: String(highest + 1n), max: String(max) } }
}

function requireIntegerIds(column: Column, { wanted }: Tally): Readable {
  const [business, second] = wanted as [Readable, ...Readable[]]
  if (second)
    throw invalidOption(
      'above',
      `${nameOf(column)} holds integers, which could be any business's.`,
      'Name one business.',
    )
  const problem = whyNotIntegers(formatOf(business))
  if (!problem) return business
  throw invalidOption(
    'above',
    `${nameOf(column)} holds integers, so it cannot hold IDs of ${business.name}: with the format ${business.format}, ${problem}.`,
    (spell) =>
      `Name the column that holds its IDs, or give a number with ${spell('start')} or ${spell('to')}.`,
  )
}

/** Columns that have values, but no ID, would move nothing. The user has most likely named a counter, or the wrong one. */
function refuseOtherValues(reads: ColumnRead[], tally: Tally, withNumber: WithNumber | undefined): void {
  const used = reads.filter(({ range }) => !range.isEmpty)
  const [first] = used
  if (!first) return
  const held = first.example === undefined ? 'only empty values' : `values such as ${quoted(first.example)}`
  const reason = `${first.range.column} holds ${held}, and no ID of ${tally.expected}.`
  const next = largest(...used.map(({ range }) => BigInt(range.next ?? 0)))
  const isNumber = next > 1n && next <= formatOf(tally.wanted[0] as Readable).ceiling
  const nextStep = isNumber ? withNumber?.(next) : undefined
  throw invalidOption('above', reason, nextStep ?? 'Name the column that holds its IDs.')
}
