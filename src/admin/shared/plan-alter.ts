import { hasCode, IdgenError, OptionError } from '../../base/errors.js'
import { largest } from '../../base/input/integer.js'
import type { BusinessSettings } from '../../config/options/business.js'
import { collisionKeyOf } from '../../format/collision-key.js'
import { formatOf, isAllDigits, periodsIn, wideningsOf } from '../../format/format.js'
import { baseAt } from '../../format/period.js'
import { isImpossibleMark } from '../../row/marks.js'
import { retired } from '../../row/refusals.js'
import type { Changes, SequenceRow } from '../../row/row.js'
import { applySettings, type Described, formDifferences, startOf } from './business-settings.js'
import { changeRow } from './change-rows.js'
import { doubtAboutKey, withKey } from './keys.js'
import type { Member } from './members.js'
import { isUsed, requireRows, type Rows, settingsOf } from './rows.js'

export interface AlterPlan {
  target: Described
  /** It changes what IDs mean, which only an unused business may. */
  redefines: boolean
  /** The collision rule has yet to be applied to the target. */
  mayCollide: boolean
  decide: (row: SequenceRow) => Changes
}

/** Changes nothing, so that a refusal by one member comes before a change to another. */
export function planAlter(members: Member[], rows: Rows, options: BusinessSettings): AlterPlan {
  const [first] = rows
  const wanted = applySettings({ ...settingsOf(first), key: first.storedKey }, options)
  const target = withKey(wanted, options, doubtAboutKey(members, first.value - first.base + 1n))
  refuseLostMeaning(first, target, options)
  // An interrupted change of start has reached the first member, if any.
  const unfinished = rows.every((row) => row.paused) ? first.value - first.base + 1n : undefined
  const start = options.start === undefined ? unfinished : startOf(options, target.ceiling)
  const redefines = start !== undefined || rows.some((row) => redefinition(row, target).length > 0)
  const decide = (row: SequenceRow): Changes => {
    if (redefines && isUsed(row)) throw tooLate(row, redefinition(row, target))
    if (redefines && row.retired) throw retired(row.name)
    return changesTo(row, target, start, redefines)
  }
  if (!rows.some((row) => row.paused)) rows.forEach(decide)
  // A wider number can meet nothing new, as the rule holds at any width.
  const mayCollide = target.format !== first.format && !widens(first, target) && !options.allowOverlap
  return { target, redefines, mayCollide, decide }
}

export async function makeAlter(members: Member[], { target, redefines, decide }: AlterPlan): Promise<void> {
  if (redefines && members.length > 1) await pause(members, target.name, decide)
  for (const { connection } of members) await changeRow(connection, target.name, decide)
  await unpause(members, target.name)
}

function refuseLostMeaning(row: SequenceRow, target: Described, { allowOverlap }: BusinessSettings): void {
  if (row.storedKey && target.key && row.storedKey !== target.key) {
    throw new OptionError(
      'REFUSED',
      'keyFile',
      `${row.name} has another key, and a key never changes: a restored backup would bring the old one back, and repeat IDs.`,
      'Register a new business with that key.',
    )
  }
  const format = formatOf(row)
  const isGeneFirst = format.gene && format.parts.indexOf(format.gene) < format.parts.indexOf(format.number)
  if (isGeneFirst && isAllDigits(format) && isUsed(row) && widens(row, target) && !allowOverlap) {
    throw new OptionError(
      'REFUSED',
      'format',
      `Stored as an integer, a wider ID of ${row.name} whose gene starts with 0 could equal an earlier one.`,
      (spell) => `Pass ${spell('allowOverlap')} if its IDs are only ever kept as text.`,
    )
  }
}

/** The differences that could repeat an ID or move a gene. A wider number does neither. */
function redefinition(row: SequenceRow, target: Described): string[] {
  return formDifferences(widens(row, target) ? { ...row, format: target.format } : row, target)
}

function widens(row: SequenceRow, target: Described): boolean {
  return wideningsOf(formatOf(row)).includes(target.format)
}

function changesTo(
  row: SequenceRow,
  target: Described,
  start: bigint | undefined,
  redefines: boolean,
): Changes {
  // Users speak of serials, so these are counted from the period's base.
  const value = start === undefined ? row.value - row.base : start - 1n
  const floor = largest(0n, row.floor - row.base)
  if (value + 1n < floor)
    throw new IdgenError('REFUSED', `${row.name} was moved past ${floor - 1n}, and cannot start below that.`)
  const reached = largest(value, isImpossibleMark(row, row.haltMark) ? 0n : row.haltMark - row.base)
  if (target.ceiling < reached)
    throw new OptionError(
      'REFUSED',
      'max',
      `The counter of ${row.name} is at ${reached}, above a ceiling of ${target.ceiling}.`,
    )
  const kept = row.format === target.format ? row.pastDigits : []
  const pastDigits = widens(row, target) ? [...row.pastDigits, formatOf(row).number.width] : kept
  const changes = { ...target, pastDigits, collisionKey: collisionKeyOf(target) }
  if (!redefines) return changes
  const periods = periodsIn(target)
  const base = periods ? baseAt(periods, target.timezone, row.nowMs) : 0n
  return { ...changes, startBase: base, value: base + value, floor: floor && base + floor }
}

/** Stops first claims on every member, so that a set never issues IDs under two definitions. */
async function pause(members: Member[], name: string, check: (row: SequenceRow) => unknown): Promise<void> {
  try {
    for (const { connection } of members) {
      await changeRow(connection, name, (row) => {
        check(row)
        return { paused: true }
      })
    }
  } catch (error) {
    const rows = hasCode(error, 'REFUSED') ? await requireRows(members, name) : undefined
    if (rows?.every((row) => formDifferences(row, rows[0]).length === 0)) await unpause(members, name)
    throw error
  }
}

async function unpause(members: Member[], name: string): Promise<void> {
  for (const { connection } of members) {
    await changeRow(connection, name, (row) => (row.paused ? { paused: false } : undefined))
  }
}

function tooLate(row: SequenceRow, differences: string[]): IdgenError {
  const { name } = row
  return differences.length > 0
    ? new IdgenError(
        'REFUSED',
        `${name} has issued IDs with ${differences.join(', and with ')}; a change could repeat an ID or alter what one means.`,
        `${wideningsOf(formatOf(row)).length > 0 ? 'Only its number can still be widened. For anything else, register' : 'Register'} a new business.`,
      )
    : new IdgenError(
        'REFUSED',
        `${name} has issued IDs, so its start is fixed.`,
        'Move it forward with `idgen advance`.',
      )
}
