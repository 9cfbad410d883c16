import type { StoreOptions } from '../database/address.js'
import { IdgenError } from '../errors.js'
import type { Definition } from '../format/definition.js'
import { parseFormat } from '../format/format.js'
import { suitedShardCounts } from '../format/gene.js'
import { Renderer } from '../format/renderer.js'
import { toBusinessName } from '../input/business-name.js'
import { largest, smallest } from '../input/integer.js'
import { nextOf } from '../store/sequence-row.js'
import {
  applySettings,
  type BusinessSettings,
  type Described,
  defaultsFor,
  formDifferences,
  startOf,
} from './business-settings.js'
import { refuseCollision } from './collision.js'
import { type ColumnBounds, parseColumn, readColumnBounds } from './column-bounds.js'
import { type BusinessInfo, describe } from './list.js'
import { withWholeStore } from './members.js'
import { findRows, requireRows, type Rows } from './rows.js'
import { narrow, type NewRow, spread } from './shares.js'

export interface RegisterSettings extends BusinessSettings {
  business: string
  /** `TABLE.COLUMN`: start past everything that this integer column has held. */
  above?: string | undefined
}

export interface RegisterResult extends BusinessInfo {
  created: boolean
  /** What an ID looks like, for user 123. It has not been claimed, so never use it. */
  sample: string
  /** The shard counts that the gene suits. */
  shardCounts: number[]
  /** The flags for `alter` that would bring the business in line with this request. */
  differences: string[]
}

/** Adds a business. A repeat changes nothing. */
export async function register(options: StoreOptions & RegisterSettings): Promise<RegisterResult> {
  const wanted = toNewRow(options)
  const { name } = wanted
  if (options.above !== undefined) parseColumn(options.above, wanted.format)
  return withWholeStore(options, async (members) => {
    const existing = await findRows(members, name)
    const bounds =
      options.above === undefined ? undefined : await readColumnBounds(members, options.above, wanted.format)
    if (existing) {
      refuseConflict(existing, wanted, bounds)
      await spread(members, await narrow(members, existing))
    } else {
      const row = bounds ? fitColumn(wanted, bounds, options) : wanted
      for (const { connection } of members) await refuseCollision(connection, row)
      await spread(members, row)
    }
    const rows = await requireRows(members, name)
    const [row] = rows
    return {
      ...describe(rows),
      created: !existing,
      sample: sampleOf(row, smallest(nextOf(row), row.ceiling)),
      shardCounts: row.geneMod ? suitedShardCounts(row.geneMod) : [],
      differences: tuningDifferences(row, wanted, options),
    }
  })
}

export function toNewRow(settings: RegisterSettings): NewRow {
  const described = applySettings(defaultsFor(toBusinessName(settings.business)), settings)
  return { ...described, value: startOf(settings, described.ceiling) - 1n, floor: 0n, haltMark: 0n }
}

function fitColumn(wanted: NewRow, bounds: ColumnBounds, { above, max }: RegisterSettings): NewRow {
  const value = largest(wanted.value, bounds.next - 1n)
  const ceiling = smallest(wanted.ceiling, bounds.ceiling)
  if (max !== undefined && ceiling < wanted.ceiling) {
    throw new IdgenError('INVALID_INPUT', `--max is more than ${above} holds, which is ${ceiling}.`)
  }
  if (value >= ceiling) {
    throw new IdgenError(
      'REFUSED',
      `The first number would be ${value + 1n}, past the ceiling of ${ceiling}.`,
      `Widen ${above}.`,
    )
  }
  return { ...wanted, value, ceiling, floor: bounds.next }
}

function refuseConflict(rows: Rows, wanted: NewRow, bounds: ColumnBounds | undefined): void {
  const [row] = rows
  // A format that ops have since widened is still the one that a pipeline asks for.
  const { seqDigits } = parseFormat(wanted.format)
  const format = row.pastDigits.includes(seqDigits)
    ? row.format.replace(/\{seq:\d+\}/, `{seq:${seqDigits}}`)
    : row.format
  const differences = formDifferences({ ...row, format }, wanted)
  if (differences.length > 0) {
    throw new IdgenError(
      'CONFLICT',
      `${row.name} is already registered with ${differences.join(' and ')}.`,
      `Repeat its settings (see \`idgen list ${row.name}\`), or choose another name.`,
    )
  }
  const values = rows.map((each) => each.value)
  const needed = largest(wanted.value + 1n, bounds?.next ?? 0n)
  // Once adopted, a table fills with the numbers of every member, so only the foremost can be past it.
  const reached = rows.every((each) => each.floor > 0n) ? largest(...values) : smallest(...values)
  if (smallest(...values) >= wanted.value && reached + 1n >= needed) return
  throw new IdgenError(
    'CONFLICT',
    `${row.name} is already registered, and its counter is below ${needed}.`,
    `Move it with \`idgen advance ${row.name} --to ${needed}\`.`,
  )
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

function sampleOf(definition: Definition, number: bigint): string {
  const renderer = new Renderer(definition, Date.now)
  renderer.rebase(number)
  renderer.prepare(123)
  return renderer.render(0)
}
