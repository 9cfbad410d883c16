import { ByName } from '../../base/input/business-name.js'
import { checkOptions, type OptionsOf } from '../../base/input/options.js'
import { APPLY_OPTIONS, type Declared, DECLARED_OPTIONS } from '../../config/options/declared.js'
import { STORE_OPTIONS, type StoreOptions } from '../../config/options/store.js'
import { collisionCheck } from '../../format/collision.js'
import { changeRow, changeRows, setRetired } from '../shared/change-rows.js'
import { readEntries } from '../shared/declared/entries.js'
import { type Entry, withPlaceInErrors } from '../shared/declared/entry.js'
import { type Member, requireWhole, setSizeOf, withMembers, withWholeStore } from '../shared/members.js'
import { admitNewcomers } from '../shared/new-row.js'
import { makeAlter } from '../shared/plan-alter.js'
import { readBusinesses } from '../shared/rows.js'
import { completeShares, spread } from '../shared/shares.js'
import { type Difference, type EntryPlan, planExisting, planNew } from './plan-entry.js'

export interface ApplyOptions extends StoreOptions, Declared, OptionsOf<typeof APPLY_OPTIONS> {}

export interface ApplyResult {
  dryRun: boolean
  changes: { business: string; action: 'register' | 'alter'; differences: Difference[] }[]
  /** How many of the declared businesses were as declared. */
  unchanged: number
  /** Registered businesses that are not declared. They are left alone. */
  undeclared: string[]
}

/**
 * Registers the declared businesses that are missing, and alters those that differ. If any change would be refused,
 * it makes none.
 *
 * ```ts
 * await apply({ url, file: 'idgen.yaml' })
 * const { changes } = await apply({ url, businesses: { SON: { step: 20_000 } }, dryRun: true })
 * ```
 */
export async function apply(options: ApplyOptions): Promise<ApplyResult> {
  checkOptions('apply', options, { ...STORE_OPTIONS, ...DECLARED_OPTIONS, ...APPLY_OPTIONS })
  const entries = await readEntries(options)
  const dryRun = Boolean(options.dryRun || options.check)
  return (dryRun ? withMembers : withWholeStore)(options, async (members) => {
    const { plans, undeclared } = await planAll(requireWhole(members, setSizeOf(members)), entries)
    if (!dryRun) await carryOut(members, plans)
    return {
      dryRun,
      changes: plans.map(({ target, create, differences }) => {
        return { business: target.name, action: create ? 'register' : 'alter', differences }
      }),
      unchanged: entries.length - plans.length,
      undeclared,
    }
  })
}

async function planAll(
  members: Member[],
  entries: Entry[],
): Promise<{ plans: EntryPlan[]; undeclared: string[] }> {
  const others = new ByName((await readBusinesses(members)).map((rows) => [rows[0].name, rows]))
  const nowMs = entries.some(({ settings }) => !others.has(settings.business))
    ? await admitNewcomers(members)
    : 0
  const plans: EntryPlan[] = []
  for (const entry of entries) {
    const rows = others.get(entry.settings.business)
    others.delete(entry.settings.business)
    plans.push(
      await withPlaceInErrors(entry, () =>
        rows ? planExisting(members, entry, rows) : planNew(members, entry, nowMs),
      ),
    )
  }
  const undeclared = [...others.values()].map(([row]) => row)
  const refuseCollision = collisionCheck([...undeclared, ...plans.map(({ target }) => target)])
  for (const { entry, target, mayCollide } of plans)
    if (mayCollide) await withPlaceInErrors(entry, () => refuseCollision(target))
  return {
    plans: plans.filter((plan) => plan.differences.length > 0 || plan.isUnfinished),
    undeclared: undeclared.map(({ name }) => name),
  }
}

/** Each step is safe by itself, so a run that is cut off is completed by the next. */
async function carryOut(members: Member[], plans: EntryPlan[]): Promise<void> {
  for (const { rows, isUnfinished } of plans) if (rows && isUnfinished) await completeShares(members, rows)
  for (const { target, retired } of plans)
    if (retired === false) await setRetired(members, target.name, false)
  // These come early, as a first claim in the meantime is the one thing that can still refuse a change.
  const isDelicate = ({ alter, isUnfinished }: EntryPlan): boolean =>
    Boolean(alter?.redefines || isUnfinished)
  for (const { alter } of plans.filter(isDelicate)) if (alter) await makeAlter(members, alter)
  await tune(
    members,
    plans.filter((plan) => !isDelicate(plan)),
  )
  for (const { target, advance, retired } of plans) {
    for (const { connection } of advance ? members : [])
      await changeRow(connection, target.name, (row) => advance?.(row, connection))
    if (retired) await setRetired(members, target.name, true)
  }
  await spread(
    members,
    plans.flatMap(({ create }) => create ?? []),
  )
}

async function tune(members: Member[], plans: EntryPlan[]): Promise<void> {
  const deciders = new ByName(
    plans.flatMap(({ alter }) => (alter ? [[alter.target.name, alter.decide]] : [])),
  )
  for (const [share, { connection }] of members.entries()) {
    const changed = plans.flatMap(({ alter, rows }) => (alter && rows?.[share]) ?? [])
    await changeRows(connection, changed, (row) => deciders.get(row.name)?.(row))
  }
}
