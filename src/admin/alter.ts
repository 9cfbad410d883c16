import { IdgenError } from '../base/errors.js'
import { toBusinessName } from '../base/input/business-name.js'
import type { StoreOptions } from '../config/address.js'
import type { BusinessSettings } from './shared/business-settings.js'
import { type BusinessInfo, describe } from './shared/describe.js'
import { type Member, withWholeStore } from './shared/members.js'
import { makeAlter, planAlter } from './shared/plan-alter.js'
import { requireRows } from './shared/rows.js'

export interface AlterOptions extends StoreOptions, BusinessSettings {
  business: string
}

const SETTINGS = [
  'step',
  'maxStep',
  'format',
  'numeric',
  'geneMod',
  'timezone',
  'start',
  'max',
  'description',
  'keyFile',
] as const

/** Changes a business. Running processes follow at their next claim. */
export async function alter(options: AlterOptions): Promise<BusinessInfo> {
  const name = toBusinessName(options.business)
  if (SETTINGS.every((setting) => options[setting] === undefined)) {
    throw new IdgenError('INVALID_INPUT', 'There is nothing to change.', 'See `idgen alter --help`.')
  }
  return withWholeStore(options, (members) => alterOn(members, name, options))
}

export async function alterOn(
  members: Member[],
  name: string,
  options: BusinessSettings,
): Promise<BusinessInfo> {
  const plan = planAlter(members, await requireRows(members, name), options)
  if (plan.mayCollide) await (await import('./shared/collision.js')).refuseCollision(members, plan.target)
  await makeAlter(members, plan)
  return describe(await requireRows(members, name))
}
