import { invalidOption, quoted } from '../../base/errors.js'
import { largest, MAX_NUMBER, smallest } from '../../base/input/integer.js'
import type { NamedFormat } from '../../format/definition.js'
import { formatOf } from '../../format/format.js'
import { numbersBetween, whyNotIntegers } from '../../format/integer-ids.js'
import type { Column, ColumnBounds } from '../../sql/column.js'
import { readBounds } from '../../sql/tables/user-column.js'
import { type Described, toDefinition } from './business-settings.js'
import type { Member } from './members.js'

/** `TABLE.COLUMN` or `DATABASE.TABLE.COLUMN`, where `*` in the name of a table or database stands for anything. */
export type Above = string | readonly string[]

/** What was found out about one column on one database. */
export interface ColumnRange {
  database: string
  column: string
  /** The first number that it cannot have used. */
  next: string
  /** The most that its type holds. */
  max: string
}

/** The bounds that suit all the columns, as numbers of the business. Its IDs may also hold a gene, for example. */
export type AboveBounds = ColumnBounds & { columns: ColumnRange[] }

/** Reads each column on every member that has it. */
export async function readColumnBounds(
  members: Member[],
  above: Above,
  business: Described,
): Promise<AboveBounds> {
  // Two patterns may match the same column, which is then listed once.
  const found = new Map<string, ColumnRange>()
  for (const pattern of parseColumns(above, business)) {
    const ranges: ColumnRange[] = []
    for (const member of members) ranges.push(...(await readRanges(member, pattern)))
    if (ranges.length === 0)
      throw invalidOption(
        'above',
        `There is no column ${quoted(nameOf(pattern))}, or this user may not read it.`,
      )
    for (const range of ranges) found.set(`${range.database} ${range.column}`, range)
  }
  const columns = [...found.values()]
  const firstFreeId = columns.reduce((result, { next }) => largest(result, BigInt(next)), 1n)
  const lastId = columns.reduce((result, { max }) => smallest(result, BigInt(max)), MAX_NUMBER)
  const { first, last } = numbersBetween(toDefinition(business), firstFreeId, lastId)
  return { next: first, ceiling: last, columns }
}

async function readRanges({ connection, label }: Member, pattern: Column): Promise<ColumnRange[]> {
  const hasWildcard = nameOf(pattern).includes('*')
  const columns = hasWildcard ? await connection.dialect.findColumns(connection, pattern) : [pattern]
  const ranges: ColumnRange[] = []
  for (const column of columns) {
    const bounds = await readBounds(connection, column)
    if (bounds)
      ranges.push({
        database: label,
        column: nameOf(column),
        next: String(bounds.next),
        max: String(bounds.ceiling),
      })
  }
  return ranges
}

export function parseColumns(above: Above, business: NamedFormat): Column[] {
  const problem = whyNotIntegers(formatOf(business))
  if (problem) {
    throw invalidOption(
      'above',
      (spell) =>
        `${spell('above')} needs IDs that are rising integers, but with the format ${business.format} ${problem}.`,
      (spell) =>
        `Use ${spell('numeric')} or a format such as {seq}{gene:4}, or give the number with ${spell('start')} or ${spell('to')}.`,
    )
  }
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

function nameOf({ schema, table, name }: Column): string {
  return [schema, table, name].filter(Boolean).join('.')
}
