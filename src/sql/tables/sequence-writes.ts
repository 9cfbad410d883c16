import { largest } from '../../base/input/integer.js'
import { type Connection, placesFor, type Server, type Sql } from '../connection.js'
import type { Dialect } from '../dialect.js'
import { type Changes, type SequenceRow, toColumns } from './sequence-row.js'
import {
  isStoreRestored,
  named,
  type Reading,
  readSequence,
  readStoreHalt,
  signatureSql,
} from './sequence.js'

// Every change to a business's row but the claim. None holds a lock between round trips, so a frozen client blocks nobody.
// Numbers go in as integers, never as strings, with which MySQL would reckon in DOUBLE.

type Written = Reading & { changed: number }

/** Moves the counter on by `span`, and makes `changes`. Of several clients that race, one does. */
export function jumpBy(
  connection: Connection,
  row: SequenceRow,
  span: bigint,
  changes: Changes,
  mayWait: boolean,
): Promise<Written> {
  const [set, params] = assignmentsOf({ ...changes, revision: row.revision + 1n })
  // A first claim that came in between would have made the jump larger than nothing.
  const guard = `(claimed > 0) = ${Number(row.claimed > 0n)} AND value <= ${largest(row.ceiling - span, row.value)}
    AND NOT ${isStoreRestored(connection.witness)}`
  return writeIf(connection, row, mayWait, guard, [
    `${set}, value = ${connection.dialect.greatest}(value, ${row.opening}) + ${span}`,
    params,
  ])
}

/** The database makes the comparison itself, so a late read cannot halt a healthy business. */
export function haltIfBelow(
  connection: Connection,
  row: SequenceRow,
  mark: bigint,
  mayWait: boolean,
): Promise<Written> {
  const guard = `value < ${mark} AND halt_mark < ${mark}`
  return writeIf(connection, row, mayWait, guard, [`halt_mark = ${mark}, revision = revision + 1`])
}

/** Halts one business where its counter stands. */
export function haltRow(connection: Connection, row: SequenceRow, mayWait: boolean): Promise<Written> {
  return writeIf(connection, row, mayWait, '1 = 1', haltSql(connection.dialect))
}

/**
 * Records the halt of a restored store in every row. Then 0.1.0 obeys it too, and it outlasts the first row
 * that is made sound again.
 */
export async function haltIfRestored(connection: Connection): Promise<void> {
  const { dialect, witness } = connection
  if (!(await readStoreHalt(connection)).isRestored) return
  const guard = `MAX(canary = ${witness.canary}) = 0 AND MIN(halt_mark) = 0 AND ${dialect.readOnly} = 0`
  await connection.transact(dialect.guardedUpdate(["name > ''"], [guard], haltSql(dialect)))
}

function haltSql({ greatest }: Dialect): Sql {
  return [`halt_mark = ${greatest}(halt_mark, value, 1), revision = revision + 1`]
}

/** A rare change. It is made only if the row is still as it was read, with its counter at `upTo` at most. */
export interface Swap {
  row: SequenceRow
  changes: Changes
  upTo: bigint
}

/** Makes the swaps in one transaction, and gives for each whether it was made. */
export async function swapRows(connection: Connection, swaps: Swap[]): Promise<boolean[]> {
  const updates = swaps.map(({ row, changes, upTo }) =>
    updateIf(
      connection,
      [row],
      [row.life],
      `value BETWEEN ${row.storedValue} AND ${upTo}`,
      assignmentsOf(changes),
    ),
  )
  const names = swaps.map(({ row }) => row.name)
  const lock = connection.dialect.lockRows(named(names), true)
  const { rows, store, results } = await readSequence(connection, names, [...lock, ...updates.flat()])
  let end = lock.length - 1
  const made = updates.map(({ length }) => results[(end += length)]?.changed === 1)
  const last = rows.find(({ name }) => name === swaps[made.lastIndexOf(true)]?.row.name)
  if (last) connection.witness.noteChange?.({ ...last, member: store.member })
  return made
}

/** An update that matches no row, so that roles and proxies are judged by what they really allow. */
export async function tryUpdate(connection: Connection): Promise<void> {
  await connection.query("UPDATE idgen_sequence SET value = value, revision = revision WHERE name = ''")
}

async function writeIf(
  connection: Connection,
  row: SequenceRow,
  mayWait: boolean,
  condition: string,
  set: Sql,
): Promise<Written> {
  const written = await readSequence(
    connection,
    [row.name],
    [
      ...connection.dialect.lockRows(named([row.name]), mayWait),
      ...updateIf(connection, [row], [row.life], condition, set),
    ],
  )
  return { ...written, changed: written.results.at(-1)?.changed ?? 0 }
}

/**
 * For rows that are locked. The server's life is checked in the write itself, as a proxy can fail over under an
 * open connection.
 */
export function updateIf(
  { dialect, witness }: Server,
  rows: SequenceRow[],
  lives: string[],
  condition: string,
  set: Sql,
): Sql[] {
  const guard = `SUM(${signatureSql(witness)} = CASE name ${rows.map(() => 'WHEN ? THEN ?').join(' ')} END
    AND ${witness.life} IN (${placesFor(lives)}) AND ${dialect.readOnly} = 0 AND ${condition}) = ${rows.length}`
  const params = [...rows.flatMap(({ name, signature }) => [name, signature]), ...lives]
  return dialect.guardedUpdate(named(rows.map(({ name }) => name)), [guard, params], set)
}

function assignmentsOf(changes: Changes): Sql {
  const columns = toColumns(changes)
  return [`${Object.keys(columns).join(' = ?, ')} = ?`, Object.values(columns)]
}
