import { IdgenError, invalidOption } from '../../base/errors.js'
import { toBigInt } from '../../base/input/integer.js'
import type { BusinessSettings } from '../../config/options/business.js'
import { formatOf, NUMERIC_FORMAT, parseFormat, wideningsOf } from '../../format/format.js'
import { isHaltedRow } from '../../row/halt.js'
import { halted } from '../../row/refusals.js'
import type { SequenceRow } from '../../row/row.js'
import type { NewRow } from '../../sql/tables/registration.js'
import { type Described, hasSameZone, startOf } from '../shared/business-settings.js'
import { readColumnBounds } from '../shared/column-bounds.js'
import type { Entry } from '../shared/declared/entry.js'
import type { Member } from '../shared/members.js'
import { firstRow, neededStart } from '../shared/new-row.js'
import { planAdvance } from '../shared/plan-advance.js'
import { type AlterPlan, planAlter } from '../shared/plan-alter.js'
import { type Rows, settingsOf } from '../shared/rows.js'

/** One key that `apply` changes. `from` is null for a new business. */
export interface Difference {
  key: string
  from: string | null
  to: string
}

/** What it takes to bring one business in line with its entry. */
export interface EntryPlan {
  entry: Entry
  differences: Difference[]
  /** How it will render. */
  target: Described
  mayCollide: boolean
  create?: NewRow
  rows?: Rows
  /** A command that was cut off has reached only some members. */
  isUnfinished?: boolean
  alter?: AlterPlan | undefined
  advance?: ReturnType<typeof planAdvance> | undefined
  retired?: boolean | undefined
}

export async function planNew(members: Member[], entry: Entry, nowMs: number): Promise<EntryPlan> {
  const { settings } = entry
  if (members.some(({ store }) => store.wasResumed) && (settings.start ?? settings.above) === undefined) {
    throw new IdgenError(
      'REFUSED',
      `This store has been restored from a backup, which may lack ${settings.business} and the IDs that it issued.`,
      'Give it a start past those, or "start: 1" if it is new.',
    )
  }
  const place = (bounds?: Awaited<ReturnType<typeof readColumnBounds>>): NewRow =>
    firstRow(members, settings, bounds, nowMs)
  const row =
    settings.above === undefined ? place() : place(await readColumnBounds(members, settings.above, place()))
  const start = String(row.value - row.startBase + 1n)
  return {
    entry,
    differences: [
      { key: 'format', from: null, to: row.format },
      { key: 'next', from: null, to: start },
    ],
    target: row,
    mayCollide: !settings.allowOverlap,
    create: { ...row, retired: settings.retired ?? false },
  }
}

export async function planExisting(members: Member[], entry: Entry, rows: Rows): Promise<EntryPlan> {
  const { start, above, retired, ...given } = entry.settings
  const [first] = rows
  const settings = sinceWidening(first, given)
  if (given.numeric === false && given.format === undefined && first.format === NUMERIC_FORMAT)
    throw invalidOption(
      'numeric',
      (spell) => `${first.name} is numeric, and ${spell('numeric')} is false.`,
      'Give its format.',
    )
  const alter = planAlter(
    members,
    rows.map((row) => ({ ...row, retired: retired !== false && row.retired })) as Rows,
    settings,
  )
  const { target } = alter
  const differences =
    rows.map((row) => differencesOf(settingsOf(row), target)).find((each) => each.length > 0) ?? []
  const isPaused = rows.some((row) => row.paused)
  const plan: EntryPlan = {
    entry,
    differences,
    target,
    mayCollide: alter.mayCollide,
    rows,
    isUnfinished: isPaused || rows.length < members.length,
    alter: differences.length > 0 || isPaused ? alter : undefined,
  }
  const altered = rows.map((row) => (plan.alter && !isPaused ? afterAlter(row, alter) : row)) as Rows
  // A retired business's tables may be gone.
  const bounds =
    above === undefined || (retired ?? first.retired)
      ? undefined
      : await readColumnBounds(members, above, target)
  const next = neededStart(altered, startOf({ start }, target.ceiling), bounds)
  if (next) {
    // To advance is also to lift a halt, which no file may do.
    const stopped = rows.find(isHaltedRow)
    if (stopped) throw halted(stopped)
    plan.advance = planAdvance(altered, altered[0].base + next, {})
    differences.push({ key: 'next', from: String(first.value - first.base + 1n), to: String(next) })
  }
  if (retired !== undefined && rows.some((row) => row.retired !== retired)) {
    if (isPaused)
      throw new IdgenError('CONFLICT', `An alter of ${first.name} was interrupted.`, 'Run that again first.')
    plan.retired = retired
    differences.push({ key: 'retired', from: String(!retired), to: String(retired) })
  }
  return plan
}

/** A format that operators have since widened is still the one that the file asks for, and so is its ceiling. */
function sinceWidening(row: SequenceRow, given: BusinessSettings): BusinessSettings {
  if (given.format === undefined && !given.numeric) return given
  const wanted = parseFormat(given.format ?? NUMERIC_FORMAT)
  if (!row.pastDigits.includes(wanted.number.width) || !wideningsOf(wanted).includes(formatOf(row).text))
    return given
  const isOldCeiling = toBigInt(given.max ?? 1, { option: 'max' }, 1n) === wanted.ceiling
  return { ...given, format: undefined, numeric: undefined, max: isOldCeiling ? undefined : given.max }
}

function afterAlter(row: SequenceRow, { decide, target }: AlterPlan): SequenceRow {
  const { startBase, value = row.value } = decide({ ...row, retired: false })
  const base = startBase ?? row.base
  return {
    ...row,
    value,
    base,
    startBase: startBase ?? row.startBase,
    max: target.ceiling,
    ceiling: base + target.ceiling,
  }
}

function differencesOf(row: Described, target: Described): Difference[] {
  const pairs = [
    ['format', row.format, target.format],
    ['gene-mod', row.geneMod, target.geneMod],
    ['timezone', row.timezone, hasSameZone(row, target) ? row.timezone : target.timezone],
    ['step', row.step, target.step],
    ['max-step', row.maxStep, target.maxStep],
    ['max', row.ceiling, target.ceiling],
    ['description', row.description, target.description],
  ] as const
  return pairs.flatMap(([key, from, to]) =>
    from === to ? [] : { key, from: String(from ?? 'none'), to: String(to ?? 'none') },
  )
}
