import { OptionError } from '../base/errors.js'
import { ByName } from '../base/input/business-name.js'
import { largest, smallest } from '../base/input/integer.js'
import { checkOptions } from '../base/input/options.js'
import type { Jump } from '../capacity/measured.js'
import { STORE_OPTIONS, type StoreOptions } from '../config/options/store.js'
import { RESUME_OPTIONS, type ResumeSettings } from '../config/options/whole-store.js'
import { hasHigherMark, resumePoint } from '../row/halt.js'
import { dueJump, recordLife, resumeJump, spanOf } from '../row/jump.js'
import { isImpossibleMark } from '../row/marks.js'
import { clockLeap } from '../row/refusals.js'
import type { Changes, SequenceRow } from '../row/row.js'
import { nextOf } from '../row/share.js'
import type { Fingerprint } from '../sql/session.js'
import { recordResumed } from '../sql/tables/store.js'
import { changeRows } from './shared/change-rows.js'
import { describe } from './shared/describe.js'
import { type Member, requireOneSet, withLocks, withMembers } from './shared/members.js'
import { readBusinesses, resumedAt, type Rows } from './shared/rows.js'

export interface Resumed {
  business: string
  previousNext: string
  /** Where it goes on. Null if it is left as it is, and `problem` then says why. */
  next: string | null
  problem?: string
  wasHalted: boolean
  /** The highest number known to have been claimed. */
  known: string
  /** The margin is less than usual, as too few numbers are left. */
  wasCut: boolean
}

export interface ResumeResult {
  dryRun: boolean
  businesses: Resumed[]
}

/**
 * Ends a restore: moves every counter past whatever the backup lacks, and lifts every halt.
 *
 * ```ts
 * const plan = await resume({ url, dryRun: true })
 * console.table(plan.businesses)
 * await resume({ url })
 * ```
 */
export async function resume(options: StoreOptions & ResumeSettings): Promise<ResumeResult> {
  checkOptions('resume', options, { ...STORE_OPTIONS, ...RESUME_OPTIONS })
  return withMembers(options, (listed) =>
    options.dryRun
      ? resumeOn(listed, options)
      : withLocks(listed, (members) => resumeOn(requireOneSet(members), options)),
  )
}

export async function resumeOn(
  members: Member[],
  { dryRun = false, moved = false }: ResumeSettings,
): Promise<ResumeResult> {
  const all = await readBusinesses(members)
  const jumpOf = jumpsDueBeforeMove(all.flat(), members.length > 1)
  const plan = (rows: Rows): Resumed => (moved ? planMove(rows, jumpOf) : planRestore(rows))
  // Every business is planned before any is changed, so that a refusal changes nothing.
  const businesses = all.map((rows) => plan(moved ? rows : inPeriodOf(rows[0], rows)))
  if (dryRun) return { dryRun, businesses }
  const planned = new ByName(
    all.flatMap((rows, index) => (businesses[index]?.next === null ? [] : [[rows[0].name, rows]])),
  )
  const decide = (row: SequenceRow, fingerprint: Fingerprint): Changes | undefined => {
    // A process may have raised the halt to its own mark meanwhile.
    if (!planned.has(row.name) || plan([row]).next === null) return undefined
    const jump = jumpOf(row)
    if (moved)
      return {
        ...recordLife(row, { canary: fingerprint.canary, jump }),
        ...(jump && { value: row.value + spanOf(row, jump) }),
        haltMark: 0n,
      }
    const next = row.base + BigInt(plan(inPeriodOf(row, planned.get(row.name))).next ?? 0)
    return resumedAt(row, fingerprint, largest(next, hasHigherMark(row) ? resumePoint(row).next : 0n))
  }
  for (const { connection } of moved ? [] : members) await recordResumed(connection)
  for (const member of members) {
    const { connection } = member
    await changeRows(connection, (await readBusinesses([member])).flat(), (row) =>
      decide(row, connection.fingerprint),
    )
  }
  return { dryRun, businesses }
}

/** A serial's members may be in different periods, and each needs its margin in its own. */
function inPeriodOf(row: SequenceRow, rows: SequenceRow[] = []): Rows {
  const [first = row, ...rest] = rows.filter(({ base }) => base === row.base)
  return [first, ...rest]
}

/**
 * A move adds no jump, but does not cancel one that was due before it. The row that was written last tells the
 * life of the server that they came from.
 */
function jumpsDueBeforeMove(all: SequenceRow[], isSet: boolean): (row: SequenceRow) => Jump | undefined {
  const sorted = all.filter((row) => row.lives.length > 0).sort((a, b) => a.minuteAt - b.minuteAt)
  const lives = new Map(sorted.map((row) => [row.share, row.lives[0]]))
  return (row) => {
    const jump = dueJump(row)
    const hasStayed = isSet && row.origin === 'original' && jump?.cause === 'restart'
    return hasStayed ? jump : dueJump({ ...row, origin: 'original', life: lives.get(row.share) ?? row.life })
  }
}

function planMove(rows: Rows, jumpOf: (row: SequenceRow) => Jump | undefined): Resumed {
  const facts = factsOf(rows)
  if (!rows.some(hasHigherMark)) {
    const nexts = rows.map((row) => nextOf({ ...row, value: row.value + spanOf(row, jumpOf(row)) }))
    return { ...facts, next: String(smallest(...nexts) - rows[0].base) }
  }
  const reason = `${facts.business} has claimed numbers up to at least ${facts.known}, past its counter, so this is not just a move.`
  throw new OptionError('REFUSED', 'moved', reason, (spell) => `Resume without ${spell('moved')}.`)
}

function planRestore(rows: Rows): Resumed {
  const facts = factsOf(rows)
  const [{ name, base }] = rows
  if (rows.some((row) => row.isLeap)) return { ...facts, problem: clockLeap(rows[0]).message }
  if (rows.some((row) => isImpossibleMark(row, row.haltMark))) {
    const advice = `If that is wrong, run \`idgen advance ${name} --by 1 --overrule ${facts.known}\`; if not, use \`idgen alter --max\` and \`idgen advance --to\`.`
    return {
      ...facts,
      problem: `${name} stays halted: its mark, ${facts.known}, is out of its range. ${advice}`,
    }
  }
  const points = rows.map((row) => {
    const from = { ...row, value: largest(row.value, base + BigInt(facts.known)) }
    const [{ next, wasCut }, jump] = [resumePoint(from), resumeJump(from)]
    return { next: next + spanOf(row, jump), wasCut: wasCut || jump.wasCut }
  })
  const next = smallest(largest(...points.map((point) => point.next)), rows[0].ceiling + 1n)
  return { ...facts, next: String(next - base), wasCut: points.some((point) => point.wasCut) }
}

function factsOf(rows: Rows): Resumed {
  const { business, next: previousNext, halted: wasHalted } = describe(rows)
  const known = largest(...rows.map((row) => (hasHigherMark(row) ? row.haltMark : row.value)))
  return { business, previousNext, next: null, wasHalted, known: String(known - rows[0].base), wasCut: false }
}
