import { resume, type ResumeResult } from '../../admin/resume.js'
import type { ResumeSettings } from '../../config/options/whole-store.js'
import { Context } from '../context.js'
import { printMessage } from '../output.js'
import { columns } from '../text.js'

const EXIT_HALTED = 4

export async function runResume(context: Context, flags: ResumeSettings): Promise<number> {
  const result = await resume({ ...flags, ...context.store() })
  await context.report(result, () => {
    const lines = table(result)
    if (result.dryRun) lines.push('Nothing was changed.')
    else if (!flags.moved)
      lines.push('Register again any business that the backup lacks, with a --start above its IDs.')
    return lines
  })
  const stuck = result.businesses.filter(({ next }) => next === null)
  for (const { problem = '' } of stuck) printMessage(problem)
  return stuck.length > 0 ? EXIT_HALTED : 0
}

function table({ businesses, dryRun }: ResumeResult): string[] {
  if (businesses.length === 0) return ['No business is registered.']
  const rows = businesses.map(({ business, previousNext, next, wasHalted, wasCut }) => {
    const remarks: string[] = []
    if (wasHalted) remarks.push(dryRun || !next ? 'halted' : 'halt lifted')
    if (wasCut) remarks.push('margin cut short: few numbers are left')
    return [business, previousNext, next ?? '-', remarks.join('; ')]
  })
  return columns(['BUSINESS', 'NEXT', 'GOES ON FROM', 'NOTE'], rows, [1, 2])
}
