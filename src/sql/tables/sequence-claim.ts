import { toBusinessName } from '../../base/input/business-name.js'
import { MINUTE_MS } from '../../format/calendar.js'
import { PERIOD_SIZE } from '../../format/period.js'
import type { Connection, Server } from '../connection.js'
import type { Dialect } from '../dialect.js'
import { historySql } from './sequence-history.js'
import { type SequenceRow, withCounter } from './sequence-row.js'
import { updateIf } from './sequence-writes.js'
import { named } from './sequence.js'

export interface Claim {
  row: SequenceRow
  count: bigint
  /** The counter must have reached this. */
  mark: bigint
  /** The numbers start above this. */
  above: bigint
}

/** Claims that can share a statement. */
export type Claims = [Claim, ...Claim[]]

/** Whether claims on two businesses can be one statement. */
export function canShareClaim(one: SequenceRow, other: SequenceRow): boolean {
  const placeOf = ({ stride, share, lives }: SequenceRow): string => `${stride} ${share} ${lives.join()}`
  return !one.base && !other.base && placeOf(one) === placeOf(other)
}

/**
 * Adds to each counter, wherever rivals have moved it, so it cannot lose a race. Gives the rows afterwards, whose
 * counters are where the numbers end; or none, with nothing changed, if any is otherwise not as it was read.
 */
export async function claimFrom(
  connection: Connection,
  claims: Claims,
  member: string,
  mayWait: boolean,
): Promise<SequenceRow[]> {
  const { dialect, witness } = connection
  const rows = claims.map(({ row }) => row)
  const where = named(rows.map(({ name }) => name))
  const results = await connection.transact([
    ...witness.prelude,
    ...dialect.lockRows(where, mayWait),
    ...updateIf(connection, rows, claims[0].row.lives, conditionFor(dialect, claims), [
      assignmentsFor(connection, claims),
    ]),
    [`SELECT name, value, claimed FROM idgen_sequence WHERE ${where[0]}`, where[1]],
  ])
  if (results.at(-2)?.changed !== rows.length) return []
  const counters = new Map(results.at(-1)?.rows.map((counter) => [counter.name, counter]))
  const after = rows.map((row) => {
    const { value, claimed } = counters.get(row.name) ?? {}
    return Object.assign(withCounter(row, BigInt(value as string)), { claimed: BigInt(claimed as string) })
  })
  witness.noteChange?.({ ...(after[0] as SequenceRow), member })
  return after
}

/** The counter has reached its mark, and has room. */
function conditionFor(dialect: Dialect, claims: Claims): string {
  const [{ row }] = claims
  const marks = byName(claims, ({ mark }) => mark)
  const limits = byName(claims, (claim) => claim.row.ceiling - spanOf(claim))
  return `${dialect.greatest}(value, ${row.opening}) >= ${marks} AND ${lastSql(dialect, claims)} <= ${limits} AND ${isSameMinute(dialect, row)}`
}

function assignmentsFor({ dialect, witness }: Server, claims: Claims): string {
  // A period that `advance` or `resume` has moved into says nothing of how full they get.
  const fullest = claims[0].row.base
    ? `fullest = ${dialect.greatest}(fullest, CASE WHEN floor > value - value % ${PERIOD_SIZE} THEN 0 ELSE value % ${PERIOD_SIZE} END),`
    : ''
  const history = historySql(
    dialect,
    byName(claims, ({ count }) => count),
  )
  return `${fullest} ${history}, value = ${lastSql(dialect, claims)} + ${byName(claims, spanOf)}, canary = ${witness.canary}`
}

/** The last number of this database's share that lies before the claim. */
function lastSql({ greatest }: Dialect, claims: Claims): string {
  const { stride, share } = claims[0].row
  const from = `${greatest}(value, ${byName(claims, ({ above }) => above)})`
  return stride === 1 ? from : `${from} - (${from} % ${stride} + ${stride - share}) % ${stride}`
}

function spanOf({ row, count }: Claim): bigint {
  return count * BigInt(row.stride)
}

/** SQL for a number that may differ from row to row. */
function byName(claims: Claims, pick: (claim: Claim) => bigint): string {
  const first = pick(claims[0])
  if (claims.every((claim) => pick(claim) === first)) return String(first)
  return `CASE name ${claims.map((claim) => `WHEN '${toBusinessName(claim.row.name)}' THEN ${pick(claim)}`).join(' ')} END`
}

/** The database's own clock has to agree with the time that a serial's period was worked out from. */
function isSameMinute({ now, hasLocalClock }: Dialect, { base, nowMs }: SequenceRow): string {
  const start = Math.floor(nowMs / MINUTE_MS) * 60
  return base && !hasLocalClock ? `${now} BETWEEN ${start} AND ${start + 59}` : '1 = 1'
}
