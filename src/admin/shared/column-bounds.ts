import { invalidOption, quoted } from '../../base/errors.js'
import { largest, MAX_NUMBER, smallest } from '../../base/input/integer.js'
import type { Definition } from '../../format/definition.js'
import { formatOf } from '../../format/format.js'
import { numbersBetween, whyNotIntegers } from '../../format/integer-ids.js'
import type { Column, ColumnBounds } from '../../sql/column.js'
import { readBounds } from '../../sql/tables/user-column.js'
import type { Member } from './members.js'

/** `TABLE.COLUMN` or `DATABASE.TABLE.COLUMN`, where `*` in the name of a table or database stands for anything. */
export type Above = string | readonly string[]

export interface ColumnReading {
  database: string
  column: string
  /** The first number that it cannot have used. */
  next: string
  /** The most that its type holds. */
  max: string
}

/** The columns' bounds as numbers of the business, whose IDs may have more to them than that. */
export type AboveBounds = ColumnBounds & { columns: ColumnReading[] }

/** Reads each column on every member that has it. */
export async function readColumnBounds(
  members: Member[],
  above: Above,
  business: Definition,
): Promise<AboveBounds> {
  const found = new Map<string, ColumnReading>()
  for (const pattern of parseColumns(above, business)) {
    let matches = 0
    for (const { connection, label } of members) {
      const isPattern = nameOf(pattern).includes('*')
      for (const column of isPattern
        ? await connection.dialect.findColumns(connection, pattern)
        : [pattern]) {
        const bounds = await readBounds(connection, column)
        if (!bounds) continue
        matches++
        const reading = {
          database: label,
          column: nameOf(column),
          next: String(bounds.next),
          max: String(bounds.ceiling),
        }
        found.set(`${label} ${reading.column}`, reading)
      }
    }
    if (matches === 0)
      throw invalidOption(
        'above',
        `There is no column ${quoted(nameOf(pattern))}, or this user may not read it.`,
      )
  }
  const columns = [...found.values()]
  const least = columns.reduce((most, { next }) => largest(most, BigInt(next)), 1n)
  const most = columns.reduce((fewest, { max }) => smallest(fewest, BigInt(max)), MAX_NUMBER)
  const { first, last } = numbersBetween(business, least, most)
  return { next: first, ceiling: last, columns }
}

export function parseColumns(above: Above, business: Definition): Column[] {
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
  return (texts.length > 0 ? texts : ['']).map((text) => {
    const parts = text.split('.').map((part) => part.trim().replace(/^([`"])(.*)\1$/, '$2'))
    const [name, table, schema] = parts.toReversed()
    if (name && table && parts.length <= 3 && schema !== '') return { schema, table, name }
    throw invalidOption(
      'above',
      (spell) =>
        `${spell('above')} takes TABLE.COLUMN, such as orders.id or orders_*.id, not ${quoted(text)}.`,
    )
  })
}

function nameOf({ schema, table, name }: Column): string {
  return [schema, table, name].filter(Boolean).join('.')
}
