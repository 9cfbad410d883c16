import { resume } from '../../admin/resume.js'
import type { ResumeSettings } from '../../config/options/whole-store.js'
import { Context } from '../context.js'
import { tell } from '../output.js'
import { columns } from '../text.js'

export async function runResume(context: Context, flags: ResumeSettings): Promise<number> {
  const result = await resume({ ...flags, ...context.store() })
  const { businesses, dryRun } = result
  const stuck = businesses.filter(({ next }) => next === null)
  const rows = businesses.map(({ business, previousNext, next, wasHalted, wasCut }) => {
    const notes = [
      wasHalted && (dryRun || !next ? 'halted' : 'halt lifted'),
      wasCut && 'margin cut short: few numbers are left',
    ]
    return [business, previousNext, next ?? '-', notes.filter(Boolean).join('; ')]
  })
  await context.report(result, () =>
    [
      ...(rows.length > 0
        ? columns(['BUSINESS', 'NEXT', 'GOES ON FROM', 'NOTE'], rows, [1, 2])
        : ['No business is registered.']),
      dryRun
        ? 'Nothing was changed.'
        : 'Register again any business that the backup lacks, with a --start above its IDs.',
    ].slice(0, flags.moved && !dryRun ? -1 : undefined),
  )
  for (const { problem = '' } of stuck) tell(problem)
  return stuck.length > 0 ? 4 : 0
}
