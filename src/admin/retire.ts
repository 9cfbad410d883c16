import { IdgenError } from '../base/errors.js'
import { toBusinessName } from '../base/input/business-name.js'
import type { StoreOptions } from '../config/address.js'
import { setRetired } from './shared/change-rows.js'
import { type BusinessInfo, describe } from './shared/describe.js'
import { withWholeStore } from './shared/members.js'
import { requireRows } from './shared/rows.js'

export interface RetireOptions extends StoreOptions {
  business: string
  /** Put it back in use. */
  undo?: boolean | undefined
}

/** Refuses further claims. The row stays, so neither its numbers nor its form of ID can be given out again. */
export async function retire(options: RetireOptions): Promise<BusinessInfo> {
  const name = toBusinessName(options.business)
  return withWholeStore(options, async (members) => {
    if ((await requireRows(members, name)).some((row) => row.paused))
      throw new IdgenError('CONFLICT', `An alter of ${name} was interrupted.`, 'Run that again first.')
    await setRetired(members, name, !options.undo)
    return describe(await requireRows(members, name))
  })
}
