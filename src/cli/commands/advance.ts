import { advance, type AdvanceResult } from '../../admin/advance.js'
import type { AdvanceSettings } from '../../config/options/business.js'
import { columnLines } from '../business-text.js'
import { Context } from '../context.js'

export async function runAdvance(context: Context, flags: AdvanceSettings, business: string): Promise<void> {
  const result = await advance({ ...flags, ...context.store(), business })
  await context.report(result, () => [
    ...columnLines(result.columns),
    `${result.business} goes on from ${result.next} (it was at ${result.previousNext}).${aboutHalt(result)}`,
    `Running processes drop what they hold below ${result.floor} at their next check: a service within 2 s, the library within 30 s. Until then they may still hand it out.`,
  ])
}

function aboutHalt({ halted, wasHalted }: AdvanceResult): string {
  if (halted) return ' It stays halted: now run `idgen resume`.'
  return wasHalted ? ' The halt is lifted.' : ''
}
