// After a restore, a business goes on past every mark and all evidence, by a margin. Where that margin does not fit,
// it takes evidence or the operator's word, as a shorter margin would be a guess.
import { hasCode, IdgenError } from '../../base/errors.js'
import { largest } from '../../base/input/integer.js'
import { periodsIn } from '../../format/format.js'
import { fitsAnyNumber } from '../../format/id-finder.js'
import {
  haltAsRestored,
  hasHigherMark,
  hasImpossibleHalt,
  highestClaimed,
  isHaltedRow,
} from '../../row/halt.js'
import { type ResumePoint, resumePoint } from '../../row/margin.js'
import { toSerial } from '../../row/period.js'
import { clockLeap } from '../../row/refusals.js'
import { type SequenceRow, withCounter } from '../../row/row.js'
import { checkMove } from '../shared/evidence/check-move.js'
import type { IdEvidence } from '../shared/evidence/evidence.js'
import { isPastCounter } from '../shared/evidence/shown.js'
import { resumedAt } from '../shared/move-counter.js'
import { isHalted, type Rows } from '../shared/rows.js'
import type { ResumePlan } from './plan.js'

export interface Restore {
  evidence?: IdEvidence | undefined
  /** The operator says that the business went back, whether or not it is halted. */
  force: boolean
  /** The operator accepts evidence that is over half of the range ahead, or in a future period. */
  acceptsFar: boolean
}

export function planRestore(rows: Rows, restore: Restore): ResumePlan {
  // The members of a set may be in different periods of a serial, and each that went back needs its margin in its own.
  const points = new Map<bigint, ResumePoint>()
  for (const row of suspectsIn(rows)) {
    const point = pointOrRefusal(inSamePeriod(row, rows), restore)
    if (point instanceof IdgenError) return planHalt(rows, point, restore)
    points.set(row.base, point)
  }
  const [reported] = [...points.values()] as [ResumePoint]
  return {
    next: toSerial(withCounter(rows[0], reported.next - 1n), reported.next),
    wasCut: reported.isCut && !rows[0].consecutive,
    decide: (row, fingerprint) => {
      const planned = points.get(row.base)
      // Since the plan was made, a new period may have begun, or a process may have halted the row with a higher mark.
      const isOutdated = !planned || (hasHigherMark(row) && row.haltMark > planned.known)
      const point = isOutdated ? pointOrRefusal([row], restore) : planned
      return point instanceof IdgenError ? undefined : resumedAt(row, fingerprint, point.next)
    },
  }
}

function planHalt(rows: Rows, refusal: IdgenError, { force }: Restore): ResumePlan {
  if (isHalted(rows)) return { problem: refusal.message, decide: () => undefined }
  // The operator has said that the business went back, so it must not go on from where it is either.
  if (force) return { problem: refusal.message, decide: haltAsRestored }
  throw refusal
}

/** The rows that may have gone back: those that are halted, or if none is, all of them. */
function suspectsIn(rows: Rows): SequenceRow[] {
  return isHalted(rows) ? rows.filter(isHaltedRow) : rows
}

/** Every member goes on from the same number, which is past the highest that any is known to have claimed. */
function pointOrRefusal(rows: Rows, { evidence, acceptsFar }: Restore): ResumePoint | IdgenError {
  const [first] = rows
  if (rows.some((row) => row.isLeap)) return clockLeap(first)
  const impossible = rows.find(hasImpossibleHalt)
  if (impossible) return impossibleMark(impossible)
  const shown = evidence?.shown.get(first.name)
  const objection = evidence && objectionTo(evidence, rows, acceptsFar)
  if (objection) return objection
  const known = largest(...rows.map(highestClaimed), shown?.highest ?? 0n)
  const points = rows.map((row) => resumePoint(row, known))
  const cut = points.find(({ isCut }) => isCut)
  if (!cut) return points.reduce((furthest, point) => (point.next > furthest.next ? point : furthest))
  // Evidence with no ID past a restored counter may have come from the backup itself, and so says nothing of the loss.
  // Nor do a serial's IDs of an earlier period say anything of this one.
  return shown && isPastCounter(suspectsIn(rows), shown) ? cut : needsEvidence(rows, cut, evidence)
}

/** One business's evidence that is too far ahead must not keep the other businesses from going on. */
function objectionTo(
  { shown, flags }: IdEvidence,
  rows: Rows,
  force: boolean | undefined,
): IdgenError | undefined {
  const [{ name }] = rows
  const ids = shown.get(name)
  try {
    if (ids) checkMove(rows, ids, { force, command: `idgen resume ${name} ${flags}` })
    return undefined
  } catch (error) {
    if (hasCode(error, 'REFUSED')) return error
    throw error
  }
}

function inSamePeriod(row: SequenceRow, rows: Rows): Rows {
  return [row, ...rows.filter((other) => other !== row && other.base === row.base)]
}

function needsEvidence(
  rows: Rows,
  { fullMargin, known }: ResumePoint,
  evidence: IdEvidence | undefined,
): IdgenError {
  const [first] = rows
  const { name } = first
  const why = first.consecutive
    ? 'it is consecutive, so idgen cannot skip ahead to be safe'
    : `a safe margin of ${fullMargin} would take over a tenth of the numbers that it has left`
  const noRoom = `${name} stays halted: ${why}.`
  const [file, layout] = fitsAnyNumber(first)
    ? [`${name}-ids.txt`, ' one on each line and nothing else,']
    : ['ids.txt', '']
  const giveIds = `Put the IDs that it issued since the backup in ${file},${layout} and run \`idgen resume ${name} --ids ${file}\`.`
  if (!evidence || evidence.report.leftOut.includes(name)) return new IdgenError('HALTED', noRoom, giveIds)

  const last = toSerial(first, known)
  const period = periodsIn(first)
  const when = period ? ` this ${period.unit}` : ''
  const word = rows.some(hasHigherMark)
    ? `idgen advance ${name} --to ${last + 1n}`
    : `idgen resume ${name} --moved`
  return new IdgenError(
    'HALTED',
    `${noRoom} None of the IDs that you gave is one that it issued${when} after the backup, so they do not show how far it got.`,
    `${giveIds} Only if you are sure that it issued no number past ${last}${when}, run \`${word}\`.`,
  )
}

function impossibleMark(row: SequenceRow): IdgenError {
  const mark = toSerial(row, row.haltMark)
  return new IdgenError(
    'HALTED',
    `${row.name} stays halted: its mark, ${mark}, is out of its range.`,
    `If that mark is wrong, run \`idgen advance ${row.name} --by 1 --overrule ${mark}\`. If not, raise its ceiling first.`,
  )
}
