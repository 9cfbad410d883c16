import { IdgenError } from '../base/errors.js'
import { toBusinessName } from '../base/input/business-name.js'
import { largest, smallest } from '../base/input/integer.js'
import { toPlan } from '../capacity/plan.js'
import { buildReports } from '../capacity/report.js'
import { lifetime } from '../capacity/verdict.js'
import { isoDay } from '../format/calendar.js'
import { formatOf, partOf, periodsIn, renderId } from '../format/format.js'
import { suitedShardCounts } from '../format/gene.js'
import { baseAt } from '../format/period.js'
import { restored } from '../row/refusals.js'
import { nextOf } from '../row/share.js'
import type { StoreOptions } from '../sql/address.js'
import { kyselyOn } from '../sql/kysely.js'
import { findOtherForm, findOtherKey, type NewRow } from '../sql/tables/registration.js'
import { readSequence, readStoreHalt } from '../sql/tables/sequence.js'
import type { ColumnBounds } from '../sql/tables/user-column.js'
import {
  applySettings,
  type BusinessSettings,
  defaultsFor,
  type Described,
  formDifferences,
  hasSameZone,
  startOf,
  stepsUnder,
} from './business-settings.js'
import { subjectOf } from './capacity.js'
import { refuseCollision } from './collision.js'
import { type Above, type ColumnReading, parseColumns, readColumnBounds } from './column-bounds.js'
import { doubtAboutKey, withKey } from './key.js'
import { type BusinessInfo, describe } from './list.js'
import { type Member, withWholeStore } from './members.js'
import { findRows, requireRows, type Rows, settingsOf } from './rows.js'
import { completeShares, spread } from './shares.js'

export interface RegisterSettings extends BusinessSettings {
  business: string
  /** Start past everything that these integer columns have held. */
  above?: Above | undefined
}

export interface RegisterResult extends BusinessInfo {
  created: boolean
  /** What an ID looks like, for user 123. It has not been claimed, so never use it. */
  sample: string
  /** The shard counts that the gene suits. */
  shardCounts: number[]
  /** The flags for `alter` that would bring the business in line with this request. */
  differences: string[]
  /** What is worth knowing before it is used, such as that it would soon run out. */
  notes: string[]
  /** What `above` read. */
  columns?: ColumnReading[]
}

/** Adds a business. A repeat changes nothing. */
export async function register(options: StoreOptions & RegisterSettings): Promise<RegisterResult> {
  const wanted = toNewRow(options)
  const { name } = wanted
  return withWholeStore(options, async (members) => {
    const existing = await findRows(members, name)
    const bounds =
      options.above === undefined ? undefined : await readColumnBounds(members, options.above, wanted)
    if (existing) {
      await refuseConflict(members, existing, wanted, bounds)
      await completeShares(members, existing)
    } else {
      const row = firstRow(members, options, bounds, await admitNewcomers(members))
      if (!options.allowOverlap) await refuseCollision(members, row)
      await spread(members, [row])
    }
    const rows = await requireRows(members, name)
    const [row] = rows
    const mayBeLost = !existing && row.value === row.base && members.some(({ store }) => store.wasResumed)
    const sample = {
      name: row.name,
      day: isoDay(Date.now(), row.timezone),
      number: smallest(nextOf(row), row.ceiling),
      gene: 123 % (row.geneMod ?? 1),
    }
    return {
      ...describe(rows),
      created: !existing,
      sample: renderId(formatOf(row), sample),
      shardCounts: row.geneMod ? suitedShardCounts(row.geneMod) : [],
      differences: tuningDifferences(settingsOf(row), wanted, options),
      notes: [
        ...notesOn(rows),
        ...(mayBeLost
          ? [
              `If the backup that this store was restored from lacks ${name}, advance it past its old IDs before you use it.`,
            ]
          : []),
      ],
      ...(bounds && { columns: bounds.columns }),
    }
  })
}

export function toNewRow(settings: RegisterSettings): NewRow {
  const described = applySettings(defaultsFor(toBusinessName(settings.business)), settings)
  if (settings.above !== undefined) parseColumns(settings.above, described)
  return {
    ...described,
    value: startOf(settings, described.ceiling) - 1n,
    floor: 0n,
    haltMark: 0n,
    startBase: 0n,
    retired: false,
  }
}

/** Nothing is registered in a halted store. Gives the store's time. */
export async function admitNewcomers(members: Member[]): Promise<number> {
  for (const { connection, label } of members)
    if ((await readStoreHalt(connection)).isHalted) throw restored(label)
  return (await readSequence((members[0] as Member).connection, [''])).nowMs
}

/** The row that a new business starts with. A serial's start is for the period in which it is registered. */
export function firstRow(
  members: Member[],
  settings: RegisterSettings,
  bounds: ColumnBounds | undefined,
  nowMs: number,
): NewRow {
  const wanted = toNewRow(settings)
  const periods = periodsIn(wanted)
  const startBase = periods ? baseAt(periods, wanted.timezone, nowMs) : 0n
  const placed = bounds
    ? fitColumn(wanted, bounds, settings)
    : { ...wanted, startBase, value: startBase + wanted.value }
  return withKey(placed, settings, doubtAboutKey(members, wanted.value + 1n))
}

function fitColumn(wanted: NewRow, bounds: ColumnBounds, settings: RegisterSettings): NewRow {
  const { above, max } = settings
  const value = largest(wanted.value, bounds.next - 1n)
  const ceiling = smallest(wanted.ceiling, bounds.ceiling)
  if (max !== undefined && ceiling < wanted.ceiling) {
    throw new IdgenError('INVALID_INPUT', `--max is more than ${String(above)} holds, which is ${ceiling}.`)
  }
  if (value >= ceiling) {
    throw new IdgenError(
      'REFUSED',
      `The first number would be ${value + 1n}, past the ceiling of ${ceiling}.`,
      `Widen ${String(above)}.`,
    )
  }
  return { ...wanted, ...stepsUnder(ceiling, wanted, settings), value, ceiling, floor: bounds.next }
}

async function refuseConflict(
  members: Member[],
  rows: Rows,
  wanted: NewRow,
  bounds: ColumnBounds | undefined,
): Promise<void> {
  const [row] = rows
  const needed = neededStart(rows, wanted.value + 1n, bounds)
  const zones = [hasSameZone(row, wanted) ? row.timezone : wanted.timezone]
  for (const { connection } of members) {
    const db = kyselyOn(connection)
    if (await findOtherForm(db, connection.dialect, wanted, zones).executeTakeFirst()) {
      throw new IdgenError(
        'CONFLICT',
        `${row.name} is already registered with ${formDifferences(row, wanted).join(', and with ') || 'other settings on part of the set'}.`,
        `Repeat its settings (see \`idgen list ${row.name}\`), or choose another name.`,
      )
    }
    if (wanted.key && (await findOtherKey(db, wanted).executeTakeFirst()))
      throw new IdgenError(
        'CONFLICT',
        `${row.name} is already registered with another key.`,
        'Leave out --key-file, or give the one that `idgen key` prints.',
      )
    if (needed) {
      throw new IdgenError(
        'CONFLICT',
        `${row.name} is already registered, and its counter is below ${needed}.`,
        `Move it with \`idgen advance ${row.name} --to ${needed}\`.`,
      )
    }
  }
}

/** The next number that `start` and the columns call for, if the counter is short of it. */
export function neededStart(rows: Rows, start: bigint, bounds: ColumnBounds | undefined): bigint | undefined {
  const values = rows.map((each) => each.value)
  // Once adopted, a table fills with the numbers of every member, so only the foremost can be past it.
  const reached = rows.every((each) => each.floor > 0n) ? largest(...values) : smallest(...values)
  // A serial's start is for its first period alone.
  const isShort =
    rows.some((row) => row.value + 1n < row.startBase + start) || reached + 1n < (bounds?.next ?? 0n)
  return isShort ? largest(start, bounds?.next ?? 0n) : undefined
}

function notesOn(rows: Rows): string[] {
  const { parts, number, isScrambled } = formatOf(rows[0])
  const [report] = buildReports([subjectOf(rows)], {
    plan: toPlan({}),
    targetYears: undefined,
    nowMs: Date.now(),
  })
  const years = report?.yearsLeft ?? Infinity
  const isShort = years < 1 && number.token !== 'serial'
  return [
    isShort &&
      `At ${report?.plan.idsPerDay} IDs a day it would run out in ${lifetime(years)}; \`idgen capacity ${rows[0].name}\` takes your own figures.`,
    isShort &&
      number.token === 'seq' &&
      partOf(parts, 'date') &&
      `{seq} does not start again with the date. For that, use {serial:${Math.min(9, number.width || 9)}}.`,
    isScrambled && `Keep its key safe, beside your backups: \`idgen key ${rows[0].name}\` prints it.`,
  ].filter((note) => typeof note === 'string')
}

function tuningDifferences(row: Described, wanted: Described, given: BusinessSettings): string[] {
  const flags = [
    ['--step', given.step, row.step, wanted.step],
    ['--max-step', given.maxStep, row.maxStep, wanted.maxStep],
    ['--max', given.max, row.ceiling, wanted.ceiling],
    ['--description', given.description, row.description, wanted.description],
  ] as const
  return flags.flatMap(([flag, asked, actual, value]) => {
    return asked === undefined || actual === value ? [] : [flag, String(value)]
  })
}
