import { toBusinessName } from '../base/input/business-name.js'
import { checkOptions, type OptionsOf } from '../base/input/options.js'
import { BUSINESS_OPTION, type OneBusiness, RETIRE_OPTIONS } from '../config/options/business.js'
import { STORE_OPTIONS, type StoreOptions } from '../config/options/store.js'
import { setRetired } from './shared/change-rows.js'
import { type BusinessInfo, describe } from './shared/describe.js'
import { withWholeStore } from './shared/members.js'
import { refusePaused, requireRows } from './shared/rows.js'

export interface RetireOptions extends StoreOptions, OneBusiness, OptionsOf<typeof RETIRE_OPTIONS> {}

/**
 * Makes a business refuse further claims. Its row stays, so that neither its numbers nor its form of ID can be
 * given out again.
 *
 * ```ts
 * await retire({ url, business: 'SON' })
 * await retire({ url, business: 'SON', undo: true })
 * ```
 */
export async function retire(options: RetireOptions): Promise<BusinessInfo> {
  checkOptions('retire', options, { ...STORE_OPTIONS, ...BUSINESS_OPTION, ...RETIRE_OPTIONS })
  const name = toBusinessName(options.business)
  return withWholeStore(options, async (members) => {
    refusePaused(name, await requireRows(members, name))
    await setRetired(members, name, { retired: !options.undo })
    return describe(await requireRows(members, name))
  })
}
