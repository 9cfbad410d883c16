// How a business's row is changed on MySQL. There is no transaction, so no lock is held between statements, and a
// client that freezes half-way holds up nobody.
import type { Claimed, ClaimUpdate, RowUpdate } from '../dialect.js'
import type { Session, Sql } from '../session.js'

/**
 * A replica that runs the UPDATE again would fail `serverTest`, and silently skip the change. So that test is made
 * first, and its result reaches the UPDATE in a user variable, which replicates with the primary's value.
 *
 * The variable holds the counter that the test saw, or NULL if it failed. If a backup is loaded between the two
 * statements, the UPDATE then finds the counter lower, and changes nothing.
 */
export function updateRow({ name, rowTest, serverTest, set }: RowUpdate): Sql[] {
  const [rowSql, rowParams = []] = rowTest
  const [serverSql, serverParams = []] = serverTest
  const [setSql, setParams = []] = set
  return [
    [
      `SELECT MAX(value) INTO @idgen_seen FROM idgen_sequence WHERE name = ? AND ${serverSql}`,
      [name, ...serverParams],
    ],
    [
      `UPDATE idgen_sequence SET ${setSql} WHERE name = ? AND value >= @idgen_seen AND ${rowSql}`,
      [...setParams, name, ...rowParams],
    ],
  ]
}

/**
 * `LAST_INSERT_ID(n)` leaves `n` in the session, so the UPDATE itself says where the claim ends. Reading the row
 * back could give a rival's later value. The reply's own insert id will not do, as an audit trigger makes it 0.
 *
 * The UPDATE also writes the canary, which repairs it on a replica that was seeded from a dump. If it finds a
 * rounded canary here on the primary, a backup was loaded while it waited for the row, and it reports 0.
 */
export async function claim(connection: Session, update: ClaimUpdate): Promise<Claimed | undefined> {
  const { canary, prelude } = connection.fingerprint
  const [setSql, setParams] = update.set
  const assignments = `${setSql}, value = LAST_INSERT_ID(${update.counter}),
    canary = CASE WHEN canary = ${canary} THEN canary ELSE ${canary} + LAST_INSERT_ID(0) END`
  const results = await connection.batch([
    ...prelude,
    ...updateRow({ ...update, set: [assignments, setParams] }),
    ['SELECT LAST_INSERT_ID() AS last_claimed'],
  ])
  const [written, reported] = results.slice(-2)
  // After an UPDATE that changed nothing, the session still holds the value of an earlier claim.
  if (written?.changed !== 1) return undefined
  const value = BigInt(reported?.rows[0]?.last_claimed ?? 0)
  return { value: value > 0n ? value : undefined }
}

/** The test goes through a variable for the sake of replicas, as in `updateRow`. */
export function updateAllRows(test: string, set: string): Sql[] {
  return [
    [`SELECT ${test} INTO @idgen_ok FROM idgen_sequence FOR UPDATE`],
    [`UPDATE idgen_sequence SET ${set} WHERE name > '' AND @idgen_ok`],
  ]
}

/**
 * For many names the server might scan the whole table or the whole key, and so lock other businesses' rows. Naming
 * the index, and reading a column from outside it, keeps it to the rows that are asked for.
 */
export function lockRows([where, params]: Sql): Sql[] {
  const table = 'idgen_sequence FORCE INDEX (PRIMARY)'
  return [[`SELECT MAX(revision) INTO @idgen_seen FROM ${table} WHERE ${where} FOR UPDATE NOWAIT`, params]]
}
