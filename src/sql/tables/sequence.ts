import { IdgenError, LockTimeout } from '../../base/errors.js'
import { ByName } from '../../base/input/business-name.js'
import { memoized } from '../../base/memoized.js'
import type { Readable } from '../../format/definition.js'
import { type Connection, placesFor, type Row, type Sql, type Witness } from '../connection.js'
import type { Dialect } from '../dialect.js'
import { busiestSql } from './sequence-history.js'
import { exact, listOf, type SequenceRow, toSequenceRow } from './sequence-row.js'
import { storeColumn, type StoreRow, toStoreRow } from './store.js'

/** Rows, with the store that they were read from. */
export interface Reading {
  rows: SequenceRow[]
  store: StoreRow
  isReadOnly: boolean
  /** The store's clock. */
  nowMs: number
}

const COLUMNS =
  `name value step max_step ceiling timezone past_digits floor halt_mark overruled paused stride share
  claimed older_at older_claimed newer_at newer_claimed revision minute_at jumps lives scramble_key start_base fullest`.split(
    /\s+/,
  )

const STORE_COLUMNS = [
  'store_id',
  'members',
  'allow_unsafe_durability',
  'last_migration',
  'oldest_release',
  'was_resumed',
]

export function signatureSql({ canary }: Witness): string {
  const store = storeColumn("CONCAT_WS(' ', store_id, LENGTH(members), last_migration, oldest_release)")
  return `CONCAT_WS(' ', revision, step, max_step, ceiling, floor, halt_mark, paused, stride, share, REPLACE(format, '|', ' '), lives,
    SUBSTR(scramble_key, 1, 8), COALESCE(canary = ${canary}, 2), ${store})`
}

/** SQL for: some row shows that it was dumped or copied, and none shows that it was not. */
export function isStoreRestored({ canary }: Witness): string {
  const some = (comparison: string): string =>
    `EXISTS (SELECT 1 FROM idgen_sequence WHERE canary ${comparison} ${canary})`
  return `(NOT ${some('=')} AND ${some('<>')})`
}

/** SQL for: a restore has yet to be ended, for some business at least. */
export function isStoreHalted(witness: Witness): string {
  const halted = `SELECT 1 FROM idgen_sequence WHERE canary <> ${witness.canary} AND halt_mark > 0`
  return `(${isStoreRestored(witness)} OR EXISTS (${halted}))`
}

const packedColumns = memoized((dialect: Dialect) =>
  memoized((witness: Witness) => ({
    facts: packed(STORE_COLUMNS, {
      life: witness.life,
      now: dialect.exactNow,
      read_only: dialect.readOnly,
      restored: isStoreRestored(witness),
    }),
    fields: packed(COLUMNS, {
      gene_mod: 'COALESCE(gene_mod, 0)',
      busiest: busiestSql(dialect),
      original: `COALESCE(canary = ${witness.canary}, 2)`,
      signature: signatureSql(witness),
      // A later release may allow any character in a format.
      format: 'format',
    }),
  })),
)

/** The rows of `names`, or of every business. */
export async function readSequence(connection: Connection, names: string[]): Promise<Reading> {
  const { dialect, witness, label } = connection
  const { facts, fields } = packedColumns(dialect)(witness)
  const results = await connection.batch([
    ...witness.prelude,
    [`SELECT ${facts.sql} FROM idgen_store WHERE id = 1`],
    [`SELECT description, ${fields.sql} FROM idgen_sequence ${filterOf(names)}`, names],
  ])
  const [server = {}] = results.at(-2)?.rows.map(facts.unpack) ?? []
  const nowMs = dialect.hasLocalClock ? Date.now() : Number(server.now) * 1000
  const store = toStoreRow(server, label)
  const rows = (results.at(-1)?.rows ?? []).map((row) => {
    const columns = Object.assign(fields.unpack(row), { description: row.description })
    return toSequenceRow(columns, server, store, dialect.hasLocalClock, nowMs)
  })
  return { nowMs, store, isReadOnly: Number(server.read_only) !== 0, rows }
}

/**
 * Many values as one column, since the driver spends more on describing a column than on reading it. None may be
 * NULL, and only the last may hold a "|".
 */
function packed(
  columns: string[],
  computed: Record<string, string>,
): { sql: string; unpack: (row: Row) => Row } {
  const names = [...columns, ...Object.keys(computed)]
  // V8 is far quicker to fill a copy of this than to add that many fields to an empty object.
  const blank: Row = Object.fromEntries(names.map((name) => [name, '']))
  return {
    sql: `CONCAT_WS('|', ${[...columns, ...Object.values(computed)].join(', ')}) AS packed`,
    unpack(row) {
      const values = String(row.packed).split('|')
      const unpacked = { ...blank }
      names.forEach(
        (name, index) =>
          (unpacked[name] = index < names.length - 1 ? (values[index] ?? '') : values.slice(index).join('|')),
      )
      return unpacked
    },
  }
}

export async function readRow(connection: Connection, name: string): Promise<SequenceRow | undefined> {
  const { rows, isReadOnly } = await readSequence(connection, [name])
  if (isReadOnly) throw readOnlyError(connection.label)
  return rows[0]
}

/** Just enough of each row to tell whether it has changed, which costs a tenth of reading it whole. */
export async function readSignatures(connection: Connection, names: string[]): Promise<ByName<string>> {
  const query = `SELECT name, CONCAT_WS('|', ${signatureSql(connection.witness)}, value) AS signed FROM idgen_sequence ${filterOf(names)}`
  const [result] = await connection.batch([[query, names]])
  const signatures = new ByName<string>()
  for (const { name, signed } of result?.rows ?? []) signatures.set(String(name), String(signed))
  return signatures
}

/** The counter in what `readSignatures` gave, unless the row has changed in anything else. */
export function counterIfSame({ signature }: SequenceRow, signed: string): bigint | undefined {
  const end = signed.lastIndexOf('|')
  return signed.slice(0, end) === signature ? exact(signed.slice(end + 1)) : undefined
}

export async function readNames(connection: Connection): Promise<string[]> {
  const [result] = await connection.batch([['SELECT name FROM idgen_sequence']])
  return result?.rows.map((row) => String(row.name)) ?? []
}

/** The businesses that have a gene. */
export async function readGenes(connection: Connection): Promise<Readable[]> {
  const [result] = await connection.batch([
    ['SELECT name, format, past_digits, gene_mod FROM idgen_sequence WHERE gene_mod > 0'],
  ])
  return (result?.rows ?? []).map((row) => ({
    name: String(row.name),
    format: String(row.format),
    pastDigits: listOf(row.past_digits).map(Number),
    geneMod: Number(row.gene_mod),
  }))
}

export async function readStoreHalt(
  connection: Connection,
): Promise<{ isRestored: boolean; isHalted: boolean }> {
  const { witness } = connection
  const [result] = await connection.batch([
    [`SELECT ${isStoreRestored(witness)} AS restored, ${isStoreHalted(witness)} AS halted`],
  ])
  const { restored, halted } = result?.rows[0] ?? {}
  return { isRestored: Number(restored) === 1, isHalted: Number(halted) === 1 }
}

/** Fails or waits wherever a claim would, without writing anything. */
export async function readAsClaim(connection: Connection): Promise<Pick<Reading, 'store' | 'isReadOnly'>> {
  const { readOnly, forUpdate } = connection.dialect
  const [, , result] = await connection.batch([
    [`SELECT COUNT(*) FROM idgen_sequence WHERE name = ''${forUpdate}`],
    ["EXPLAIN UPDATE idgen_sequence SET value = value WHERE name = ''"],
    [`SELECT *, ${readOnly} AS read_only FROM idgen_store WHERE id = 1`],
  ])
  const [row] = result?.rows ?? []
  return { store: toStoreRow(row, connection.label), isReadOnly: Number(row?.read_only) !== 0 }
}

export async function isAnyLocked(connection: Connection, names: string[]): Promise<boolean> {
  try {
    await connection.batch(connection.dialect.lockRows(named(names)))
    return false
  } catch (error) {
    if (error instanceof LockTimeout) return true
    throw error
  }
}

/** A privileged user could write there, and would repeat the primary's numbers. */
export function readOnlyError(label: string): IdgenError {
  return new IdgenError(
    'UNREACHABLE',
    `${label} is read-only, as a replica is.`,
    'Point the URL at the primary.',
  )
}

export function named(names: string[]): Sql {
  return [`name IN (${placesFor(names)})`, names]
}

function filterOf(names: string[]): string {
  return names.length > 0 ? `WHERE ${named(names)[0]}` : ''
}
