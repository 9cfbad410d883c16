import { IdgenError, invalidOption } from '../base/errors.js'
import { quoteName } from './session.js'

/** An integer column of the application's, which `--above` adopts. */
export interface Column {
  schema: string | undefined
  table: string
  name: string
}

export interface ColumnBounds {
  /** The first number that the table cannot have used. */
  next: bigint
  /** The most that the column's type holds. */
  ceiling: bigint
}

export function tableOf({ schema, table }: Column): string {
  return schema === undefined ? quoteName(table) : `${quoteName(schema)}.${quoteName(table)}`
}

export function notInteger({ table, name }: Column, problem: string): IdgenError {
  return invalidOption(
    'above',
    (spell) => `${spell('above')} needs a table's integer column, but ${table}.${name} ${problem}.`,
    (spell) => `Give the number yourself with ${spell('start')} or ${spell('to')}.`,
  )
}

/** A name with `*` in it, as a pattern for LIKE with the escape character `!`. */
export function toLike(pattern: string): string {
  return pattern.replace(/[!%_]/g, '!$&').replaceAll('*', '%')
}
