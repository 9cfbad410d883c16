import { IdgenError, OptionError } from '../base/errors.js'
import { smallest } from '../base/input/integer.js'
import { checkOptions, toKebabCase } from '../base/input/options.js'
import { toPlan } from '../capacity/plan.js'
import { buildReports } from '../capacity/report.js'
import { lifetime } from '../capacity/verdict.js'
import { type BusinessSettings, REGISTER_OPTIONS, type RegisterSettings } from '../config/options/business.js'
import { STORE_OPTIONS, type StoreOptions } from '../config/options/store.js'
import { isoDay } from '../format/calendar.js'
import { formatOf, partOf, renderId } from '../format/format.js'
import { suitedShardCounts } from '../format/gene.js'
import { toSerial } from '../row/period.js'
import type { SequenceRow } from '../row/row.js'
import { nextOf } from '../row/share.js'
import type { ColumnBounds } from '../sql/column.js'
import { kyselyOn } from '../sql/kysely.js'
import { findOtherForm, findOtherKey, type NewRow } from '../sql/tables/registration.js'
import { type Described, formDifferences, hasSameZone } from './shared/business-settings.js'
import { refuseCollision } from './shared/collision.js'
import { type ColumnRange, readColumnBounds } from './shared/column-bounds.js'
import { type BusinessInfo, describe } from './shared/describe.js'
import { type Member, wasRestored, withWholeStore } from './shared/members.js'
import { firstRow, neededStart, readStoreTimeMs, refuseHaltedStore, toNewRow } from './shared/new-row.js'
import { findRows, requireRows, type Rows } from './shared/rows.js'
import { completeShares, insertMissing } from './shared/shares.js'
import { subjectOf } from './shared/subject.js'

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
  columns?: ColumnRange[]
}

/**
 * Adds a business. A repeat changes nothing, so it can run in every deploy.
 *
 * ```ts
 * await register({ url, business: 'SON', geneMod: 1024 })
 * await register({ url, business: 'invoices', format: 'INV/{date:yyyy}/{serial:6}' })
 * ```
 */
export async function register(options: StoreOptions & RegisterSettings): Promise<RegisterResult> {
  checkOptions('register', options, { ...STORE_OPTIONS, ...REGISTER_OPTIONS })
  const wanted = toNewRow(options)
  return withWholeStore(options, (members) => registerOn(members, wanted, options))
}

async function registerOn(
  members: Member[],
  wanted: NewRow,
  settings: RegisterSettings,
): Promise<RegisterResult> {
  const { name } = wanted
  const existing = await findRows(members, name)
  const bounds =
    settings.above === undefined ? undefined : await readColumnBounds(members, settings.above, wanted)
  if (existing) {
    await refuseConflict(members, existing, wanted, bounds)
    await completeShares(members, existing)
  } else {
    await refuseHaltedStore(members)
    const newRow = firstRow(members, settings, bounds, await readStoreTimeMs(members))
    if (!settings.allowOverlap) await refuseCollision(members, newRow)
    await insertMissing(members, [newRow])
  }

  const rows = await requireRows(members, name)
  const [row] = rows
  const notes = adviceOn(rows)
  const startsAtOne = toSerial(row, row.value) === 0n
  if (!existing && startsAtOne && wasRestored(members))
    notes.push(
      `If the backup that this store was restored from lacks ${name}, advance it past its old IDs before you use it.`,
    )
  return {
    ...describe(rows),
    created: !existing,
    sample: sampleId(row),
    shardCounts: row.geneMod ? suitedShardCounts(row.geneMod) : [],
    differences: tuningDifferences(row, wanted, settings),
    notes,
    ...(bounds && { columns: bounds.columns }),
  }
}

function sampleId(row: SequenceRow): string {
  return renderId(formatOf(row), {
    name: row.name,
    day: isoDay(Date.now(), row.timezone),
    number: smallest(nextOf(row), row.ceiling),
    gene: 123 % (row.geneMod ?? 1),
  })
}

/** Refuses a repeat that asks for another form of ID, another key, or a start that the counter has not reached. */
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
      throw new OptionError(
        'CONFLICT',
        'keyFile',
        `${row.name} is already registered with another key.`,
        (spell) => `Leave out ${spell('keyFile')}, or give the one that \`idgen key\` prints.`,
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

function adviceOn(rows: Rows): string[] {
  const [{ name }] = rows
  const { parts, number, isScrambled } = formatOf(rows[0])
  const plan = toPlan({})
  const [report] = buildReports([subjectOf(rows)], { plan, targetYears: undefined, nowMs: Date.now() })
  const years = report?.yearsLeft ?? Infinity
  const advice: string[] = []
  if (years < 1 && number.token !== 'serial') {
    advice.push(
      `At ${report?.plan.idsPerDay} IDs a day it would run out in ${lifetime(years)}; \`idgen capacity ${name}\` takes your own figures.`,
    )
    if (number.token === 'seq' && partOf(parts, 'date'))
      advice.push(
        `{seq} does not start again with the date. For that, use {serial:${Math.min(9, number.width || 9)}}.`,
      )
  }
  if (isScrambled) advice.push(`Keep its key safe, beside your backups: \`idgen key ${name}\` prints it.`)
  return advice
}

/** The arguments for `idgen alter` that would set what was asked for and differs. */
function tuningDifferences(row: Described, wanted: Described, given: BusinessSettings): string[] {
  const settings = [
    ['step', row.step, wanted.step],
    ['maxStep', row.maxStep, wanted.maxStep],
    ['max', row.max, wanted.max],
    ['description', row.description, wanted.description],
  ] as const
  return settings
    .filter(([name, actual, value]) => given[name] !== undefined && actual !== value)
    .flatMap(([name, , value]) => [`--${toKebabCase(name)}`, String(value)])
}
