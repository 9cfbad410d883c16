import { advance } from '../../admin/advance.js'
import type { AdvanceSettings } from '../../config/options/business.js'
import { readings } from '../business-text.js'
import { Context } from '../context.js'

export async function runAdvance(context: Context, flags: AdvanceSettings, business: string): Promise<void> {
  const result = await advance({ ...flags, ...context.store(), business })
  await context.report(result, () => [
    ...readings(result.columns),
    `${result.business} goes on from ${result.next} (it was at ${result.previousNext}).${result.halted ? ' It stays halted: now run `idgen resume`.' : result.wasHalted ? ' The halt is lifted.' : ''}`,
    `Running processes drop what they hold below ${result.floor} at their next check: a service within 2 s, the library within 30 s. Until then they may still hand it out.`,
  ])
}
