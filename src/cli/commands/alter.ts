import { alter } from '../../admin/alter.js'
import type { BusinessSettings } from '../../config/options/business.js'
import { details } from '../business-text.js'
import { Context } from '../context.js'

export async function runAlter(context: Context, flags: BusinessSettings, business: string): Promise<void> {
  const result = await alter({ ...flags, ...context.store(), business })
  await context.report(result, () => [
    `Altered ${result.business}. Running processes follow at their next claim.`,
    ...details(result),
  ])
}
