import type { StoreOptions } from '../database/address.js'
import { toBusinessName, unknownBusiness } from '../input/business-name.js'
import { smallest } from '../input/integer.js'
import { nextOf, readRows, remainingOf } from '../store/sequence-row.js'
import { type Member, withMembers } from './members.js'
import type { Rows } from './rows.js'

/** A business as `list` reports it. Counter values are strings. */
export interface BusinessInfo {
  business: string
  /** The first unclaimed number; in a set, the lowest of the members'. */
  next: string
  step: number
  maxStep: number
  max: string
  remaining: string
  format: string
  geneMod: number | null
  timezone: string
  description: string
  /** In a set, whether any member is. */
  halted: boolean
  /** Only in a set. */
  members?: { share: number; stride: number; next: string; halted: boolean }[]
}

export async function list(
  options: StoreOptions & { business?: string | undefined },
): Promise<BusinessInfo[]> {
  const names = options.business === undefined ? [] : [options.business]
  return (await loadBusinesses(options, names)).map(describe)
}

/** The rows of the named businesses, or of all, in order of name. */
export function loadBusinesses(options: StoreOptions, names: readonly string[]): Promise<Rows[]> {
  const wanted = names.map(toBusinessName)
  return withMembers(options, (members) => readBusinesses(members, wanted))
}

export async function readBusinesses(members: Member[], names: string[]): Promise<Rows[]> {
  const byName = new Map<string, Rows>()
  for (const row of (
    await Promise.all(members.map(({ connection }) => readRows(connection, names)))
  ).flat()) {
    const key = row.name.toLowerCase()
    if (!byName.get(key)?.push(row)) byName.set(key, [row])
  }
  for (const name of names) if (!byName.has(name.toLowerCase())) throw unknownBusiness(name)
  return [...byName.keys()].sort().map((key) => byName.get(key) as Rows)
}

export function describe(rows: Rows): BusinessInfo {
  const [{ name, step, maxStep, ceiling, format, geneMod, timezone, description, stride }] = rows
  const info: BusinessInfo = {
    business: name,
    next: String(smallest(...rows.map(nextOf))),
    step,
    maxStep,
    max: String(ceiling),
    remaining: String(totalRemaining(rows)),
    format,
    geneMod,
    timezone,
    description,
    halted: isHalted(rows),
  }
  if (stride === 1) return info
  const members = rows.map((row) => {
    return { share: row.share, stride: row.stride, next: String(nextOf(row)), halted: isHalted([row]) }
  })
  return { ...info, members }
}

function totalRemaining(rows: Rows): bigint {
  return rows.reduce((sum, row) => sum + remainingOf(row), 0n)
}

export function isHalted(rows: Rows): boolean {
  return rows.some((row) => row.haltMark > 0n)
}
