import type { Connection, Param } from '../database/database.js'
import { IdgenError } from '../errors.js'
import type { Definition } from '../format/definition.js'
import { footprint } from '../format/footprint.js'
import { parseFormat } from '../format/format.js'

export function footprintOf({ name, format }: Definition): string {
  return footprint(name, parseFormat(format))
}

/** Finds a business whose IDs could equal this one's. In SQL, so that `register --sql` can ask it too. */
export function collisionQuery(definition: Definition): { sql: string; params: Param[] } {
  const print = footprintOf(definition)
  // Only IDs that start with {biz} promise to be unique across businesses.
  const promised = definition.format.startsWith('{biz}') ? '' : " AND format LIKE '{biz}%'"
  return {
    sql: `SELECT name FROM idgen_sequence WHERE name <> ?${promised}
    AND (SUBSTR(footprint, 1, ?) = ? OR footprint = SUBSTR(?, 1, LENGTH(footprint))) LIMIT 1`,
    params: [definition.name, print.length, print, print],
  }
}

/** The caller holds the administration lock, so no racing `register` can slip past. */
export async function refuseCollision(connection: Connection, definition: Definition): Promise<void> {
  const { sql, params } = collisionQuery(definition)
  const [other] = (await connection.query(sql, params)).rows
  if (!other) return
  throw new IdgenError(
    'REFUSED',
    `The IDs of ${definition.name} could collide with those of ${other.name}.`,
    'Choose another name, or put a separator such as "-" after {biz}.',
  )
}
