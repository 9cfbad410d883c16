import { ByName } from '../../base/input/business-name.js'
import { largest } from '../../base/input/integer.js'
import { checkOptions } from '../../base/input/options.js'
import { STORE_OPTIONS, type StoreOptions } from '../../config/options/store.js'
import { RESUME_OPTIONS, type ResumeSettings } from '../../config/options/whole-store.js'
import { highestClaimed } from '../../row/halt.js'
import { toSerial } from '../../row/period.js'
import { recordComplete, recordRestore } from '../../sql/tables/store.js'
import { changeRows } from '../shared/change-rows.js'
import { describe } from '../shared/describe.js'
import {
  type EvidenceReport,
  hasEvidence,
  type IdEvidence,
  readEvidence,
} from '../shared/evidence/evidence.js'
import { isPastCounter } from '../shared/evidence/shown.js'
import {
  type Member,
  requireOneSet,
  requireWhole,
  setSizeOf,
  withLocks,
  withMembers,
} from '../shared/members.js'
import { isHalted, readBusinesses, type Rows } from '../shared/rows.js'
import { completeShares } from '../shared/shares.js'
import { jumpsDueBeforeMove, planMove } from './after-move.js'
import { planRestore } from './after-restore.js'
import { giveNewIds, requireCopy } from './clone.js'
import type { ResumePlan } from './plan.js'
import { adviseOnUnknown, nothingHalted, refuseContradictions, refuseUnnoticedLoss } from './refusals.js'
import { commandOf, isNamed, namesIn } from './settings.js'

export interface Resumed {
  business: string
  previousNext: string
  /** Where it goes on. Null if it stays halted, and `problem` then says what it needs. */
  next: string | null
  problem?: string
  wasHalted: boolean
  /** The highest number that the database knows to have been claimed. */
  known: string
  /** The margin is less than usual, as too few numbers are left. Only evidence allows that. */
  wasCut: boolean
  /** It goes on with no margin, so an issued ID that the evidence lacked would come again. */
  consecutive: boolean
}

export interface ResumeResult extends Partial<EvidenceReport> {
  /** The address of the store. */
  store: string
  dryRun: boolean
  businesses: Resumed[]
  /** How many businesses were left alone, as they are not halted. */
  notHalted: number
}

/**
 * Ends a restore: moves each halted counter past whatever the backup lacks, and lifts its halt. A business that has
 * too few numbers left for a safe margin stays halted, until it is given the IDs that it issued.
 *
 * ```ts
 * const { businesses } = await resume({ url, ids: 'ids.txt' })
 * for (const { problem } of businesses) if (problem) console.error(problem)
 * ```
 */
export async function resume(options: StoreOptions & ResumeSettings): Promise<ResumeResult> {
  checkOptions('resume', options, { ...STORE_OPTIONS, ...RESUME_OPTIONS })
  refuseContradictions(options)
  const names = namesIn(options)
  return withMembers(options, async (listed) => {
    const evidence = hasEvidence(options) ? await readEvidenceOf(listed, names, options) : undefined
    if (options.dryRun) return resumeOn(listed, options, evidence)
    return withLocks(listed, (members) => resumeOn(requireOneSet(members), options, evidence))
  }).catch(adviseOnUnknown)
}

async function readEvidenceOf(
  members: Member[],
  names: string[],
  settings: ResumeSettings,
): Promise<IdEvidence | undefined> {
  const businesses = (await readBusinesses(members, names)).map(([row]) => row)
  const naming = (name: string): string => commandOf({ ...settings, businesses: [name] })
  return readEvidence(members, settings, businesses, { areNamed: names.length > 0, naming })
}

export async function resumeOn(
  members: Member[],
  settings: ResumeSettings,
  evidence?: IdEvidence,
): Promise<ResumeResult> {
  const { dryRun = false, clone, complete, force } = settings
  const store = members.map(({ label }) => label).join(' ')
  if (complete) requireWhole(members, setSizeOf(members))
  const regained = await regainShares(members, settings)
  const named = await readBusinesses(members, namesIn(settings))
  if (clone) requireCopy(members, named, store)
  const chosen = named.filter((rows) => force || regained.has(rows[0].name) || hasGoneBack(rows, evidence))
  if (chosen.length === 0 && !force && !complete) throw nothingHalted(store, settings, evidence)
  // A set that has regained a business has been changed already, so it is too late to refuse.
  if (!force && !isNamed(settings) && regained.size === 0) refuseUnnoticedLoss(store, settings, chosen)

  // Every business is planned before any is changed, so that a refusal changes nothing.
  const planFor = await plannerFor(members, settings, evidence)
  const planned = chosen.map((rows) => ({ rows, plan: planFor(rows) }))
  if (!dryRun)
    await carryOut(members, settings, new ByName(planned.map(({ rows, plan }) => [rows[0].name, plan])))
  // A retired business issues nothing, so it can stay halted until it is put back in use.
  const reported = planned.filter(({ rows, plan }) => !(rows[0].retired && plan.problem) || isNamed(settings))
  return {
    store,
    dryRun,
    businesses: reported.map(({ rows, plan }) => toResumed(rows, plan)),
    notHalted: named.length - chosen.length,
    ...evidence?.report,
  }
}

/** Gives a restored member of a set the businesses that its backup lacks, so that they are resumed with the rest. */
async function regainShares(members: Member[], settings: ResumeSettings): Promise<Set<string>> {
  if (settings.moved || settings.clone || members.length !== setSizeOf(members)) return new Set()
  const partial = (await readBusinesses(members, namesIn(settings))).filter(
    (rows) => rows.length < members.length,
  )
  if (partial.length > 0 && !settings.dryRun) {
    for (const { connection } of members) await recordRestore(connection)
    for (const rows of partial) await completeShares(members, rows)
  }
  return new Set(partial.map(([{ name }]) => name))
}

/** An ID that is past its counter is as good a proof as any that halts a business. */
function hasGoneBack(rows: Rows, evidence: IdEvidence | undefined): boolean {
  const shown = evidence?.shown.get(rows[0].name)
  return isHalted(rows) || (shown !== undefined && isPastCounter(rows, shown))
}

async function plannerFor(
  members: Member[],
  settings: ResumeSettings,
  evidence: IdEvidence | undefined,
): Promise<(rows: Rows) => ResumePlan> {
  const { moved, clone, force = false } = settings
  if (clone) return (rows) => planMove(rows, { option: 'clone', jumpOf: () => undefined })
  if (!moved) {
    // After a snapshot, `force` is given for the whole store, and must not also let one stray line of a log through.
    const acceptsFar = (rows: Rows): boolean => force && (isNamed(settings) || isHalted(rows))
    return (rows) => planRestore(rows, { evidence, force, acceptsFar: acceptsFar(rows) })
  }
  const all = await readBusinesses(members)
  const jumpOf = jumpsDueBeforeMove(all.flat(), { isSet: members.length > 1 })
  return (rows) => planMove(rows, { option: 'moved', jumpOf })
}

/** What guards against a repeat is written before any halt is lifted, in case the command is cut off. */
async function carryOut(
  members: Member[],
  settings: ResumeSettings,
  plans: ByName<ResumePlan>,
): Promise<void> {
  const { moved, clone, complete } = settings
  if (clone) await giveNewIds(members)
  for (const { connection } of members) {
    if (clone || complete) await recordComplete(connection)
    // A move takes a whole store. The operator's word for single businesses is one way to end a restore.
    else if (!moved || isNamed(settings)) await recordRestore(connection)
  }
  for (const member of members) {
    const { connection } = member
    const latest = await readBusinesses([member])
    await changeRows(connection, latest.flat(), (row) =>
      plans.get(row.name)?.decide(row, connection.fingerprint),
    )
  }
}

function toResumed(rows: Rows, { next, problem, wasCut = false }: ResumePlan): Resumed {
  const { business, next: previousNext, halted: wasHalted } = describe(rows)
  const known = String(toSerial(rows[0], largest(...rows.map(highestClaimed))))
  const result = {
    business,
    previousNext,
    next: next === undefined ? null : String(next),
    wasHalted,
    known,
    wasCut,
    consecutive: rows[0].consecutive === true,
  }
  return problem ? { ...result, problem } : result
}
