import { OptionError } from '../base/errors.js'
import { ByName } from '../base/input/business-name.js'
import { largest, smallest } from '../base/input/integer.js'
import { checkOptions } from '../base/input/options.js'
import type { Jump } from '../capacity/measured.js'
import { STORE_OPTIONS, type StoreOptions } from '../config/options/store.js'
import { RESUME_OPTIONS, type ResumeSettings } from '../config/options/whole-store.js'
import { hasHigherMark, hasImpossibleHalt, highestClaimed, NO_HALT, resumePoint } from '../row/halt.js'
import { dueJump, recordLife, resumeJump, spanOf } from '../row/jump.js'
import { toCounter, toSerial } from '../row/period.js'
import { underLifeOf } from '../row/life.js'
import { clockLeap } from '../row/refusals.js'
import type { Changes, SequenceRow } from '../row/row.js'
import { nextOf } from '../row/share.js'
import type { Fingerprint } from '../sql/session.js'
import { recordResumed } from '../sql/tables/store.js'
import { changeRows } from './shared/change-rows.js'
import { describe } from './shared/describe.js'
import { type Member, requireOneSet, withLocks, withMembers } from './shared/members.js'
import { resumedAt } from './shared/move-counter.js'
import { readBusinesses, type Rows } from './shared/rows.js'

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
  return withMembers(options, (listed) => {
    if (options.dryRun) return resumeOn(listed, options)
    return withLocks(listed, (members) => resumeOn(requireOneSet(members), options))
  })
}

type JumpOf = (row: SequenceRow) => Jump | undefined

export async function resumeOn(
  members: Member[],
  { dryRun = false, moved = false }: ResumeSettings,
): Promise<ResumeResult> {
  const all = await readBusinesses(members)
  const jumpOf = jumpsDueBeforeMove(all.flat(), { isSet: members.length > 1 })
  // Every business is planned before any is changed, so that a refusal changes nothing.
  const businesses = all.map((rows) =>
    moved ? planMove(rows, jumpOf) : planRestore(inSamePeriod(rows[0], rows)),
  )
  if (dryRun) return { dryRun, businesses }

  const resumable = all.filter((_, index) => businesses[index]?.next !== null)
  const plannedRows = new ByName(resumable.map((rows) => [rows[0].name, rows]))
  if (!moved) {
    for (const { connection } of members) await recordResumed(connection)
  }
  for (const member of members) {
    const { connection } = member
    const latest = await readBusinesses([member])
    await changeRows(connection, latest.flat(), (row) => {
      const planned = plannedRows.get(row.name)
      if (!planned) return undefined
      const { fingerprint } = connection
      return moved
        ? changesAfterMove(row, fingerprint, jumpOf)
        : changesAfterRestore(row, fingerprint, planned)
    })
  }
  return { dryRun, businesses }
}

function changesAfterMove(row: SequenceRow, fingerprint: Fingerprint, jumpOf: JumpOf): Changes {
  // Since the plan was made, a process may have halted the row with a higher mark.
  refuseHigherMark([row])
  const jump = jumpOf(row)
  const changes = { ...recordLife(row, { canary: fingerprint.canary, jump }), ...NO_HALT }
  return jump ? { ...changes, value: row.value + spanOf(row, jump) } : changes
}

/** `planned` is the business's rows on all members, as they were when the plan was made. */
function changesAfterRestore(row: SequenceRow, fingerprint: Fingerprint, planned: Rows): Changes | undefined {
  // Since then, a process may have halted the row with a higher mark. So the row as it is now is planned too.
  if (planRestore([row]).next === null) return undefined
  const pastMark = hasHigherMark(row) ? resumePoint(row).next : 0n
  const plannedSerial = BigInt(planRestore(inSamePeriod(row, planned)).next ?? 0)
  return resumedAt(row, fingerprint, largest(toCounter(row, plannedSerial), pastMark))
}

/**
 * Those of `rows` that are in the period of `row`, or else `row` alone. The members of a set may be in different
 * periods of a serial, and each needs its margin in its own.
 */
function inSamePeriod(row: SequenceRow, rows: Rows): Rows {
  const [first = row, ...rest] = rows.filter(({ base }) => base === row.base)
  return [first, ...rest]
}

/**
 * A move to another server needs no jump. But if the old server had restarted, and a business was not claimed from
 * afterwards, then that business's jump is still due. To find these, each row is read as if it were still on the
 * old server, whose last life is the one in the most recently written row.
 */
function jumpsDueBeforeMove(all: SequenceRow[], { isSet }: { isSet: boolean }): JumpOf {
  const oldestFirst = all.filter((row) => row.lives.length > 0).sort((a, b) => a.minuteAt - b.minuteAt)
  const latestByShare = new Map(oldestFirst.map((row) => [row.share, row]))
  return (row) => {
    const jump = dueJump(row)
    // Only some members of a set may have been moved. One that was merely restarted keeps its ordinary jump.
    const hasStayed = isSet && row.origin === 'original' && jump?.cause === 'restart'
    if (hasStayed) return jump
    return dueJump(underLifeOf(row, latestByShare.get(row.share) ?? row))
  }
}

function planMove(rows: Rows, jumpOf: JumpOf): Resumed {
  refuseHigherMark(rows)
  const nexts = rows.map((row) => nextOf({ ...row, value: row.value + spanOf(row, jumpOf(row)) }))
  return { ...unresumed(rows), next: String(toSerial(rows[0], smallest(...nexts))) }
}

function refuseHigherMark(rows: Rows): void {
  if (!rows.some(hasHigherMark)) return
  const { business, known } = unresumed(rows)
  const reason = `${business} has claimed numbers up to at least ${known}, past its counter, so this is not just a move.`
  throw new OptionError('REFUSED', 'moved', reason, (spell) => `Resume without ${spell('moved')}.`)
}

/** Every member goes on from the same number: past the highest that any is known to have claimed, with a margin. */
function planRestore(rows: Rows): Resumed {
  const [first] = rows
  const result = unresumed(rows)
  if (rows.some((row) => row.isLeap)) return { ...result, problem: clockLeap(first).message }
  if (rows.some(hasImpossibleHalt)) {
    const advice = `If that is wrong, run \`idgen advance ${first.name} --by 1 --overrule ${result.known}\`; if not, use \`idgen alter --max\` and \`idgen advance --to\`.`
    const problem = `${first.name} stays halted: its mark, ${result.known}, is out of its range. ${advice}`
    return { ...result, problem }
  }
  const known = largest(...rows.map(highestClaimed))
  const points = rows.map((row) => {
    const caughtUp = { ...row, value: largest(row.value, known) }
    const point = resumePoint(caughtUp)
    const jump = resumeJump(caughtUp)
    return { next: point.next + spanOf(row, jump), wasCut: point.wasCut || jump.wasCut }
  })
  const furthest = largest(...points.map((point) => point.next))
  const next = smallest(furthest, first.ceiling + 1n)
  return { ...result, next: String(toSerial(first, next)), wasCut: points.some((point) => point.wasCut) }
}

/** The result for a business that is left as it is. */
function unresumed(rows: Rows): Resumed {
  const { business, next: previousNext, halted: wasHalted } = describe(rows)
  const known = toSerial(rows[0], largest(...rows.map(highestClaimed)))
  return { business, previousNext, next: null, wasHalted, known: String(known), wasCut: false }
}
