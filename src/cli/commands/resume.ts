import { resume, type Resumed, type ResumeResult } from '../../admin/resume/resume.js'
import type { ResumeSettings } from '../../config/options/whole-store.js'
import { Context } from '../context.js'
import { evidenceLines, withEvidence } from '../evidence.js'
import { reportHalts } from '../halts.js'
import { columns, wrapped } from '../text.js'

export async function runResume(
  context: Context,
  flags: ResumeSettings,
  businesses: string[],
): Promise<number> {
  const result = await withEvidence(flags, (options) =>
    resume({ ...options, ...context.store(), businesses }),
  )
  await context.report(result, () => [
    `Store: ${result.store}`,
    ...evidenceLines(result),
    ...table(result, flags),
    ...remarks(result, flags).flatMap((remark) => wrapped(remark)),
  ])
  return reportHalts(result.businesses.flatMap(({ problem }) => problem ?? []))
}

function table({ businesses }: ResumeResult, flags: ResumeSettings): string[] {
  if (businesses.length === 0) return []
  const rows = businesses.map((each) => [
    each.business,
    each.previousNext,
    each.next ?? '-',
    noteOn(each, flags),
  ])
  return columns(['BUSINESS', 'NEXT WAS', 'NEXT IS', 'NOTE'], rows, [1, 2])
}

function noteOn(
  { next, wasHalted, wasCut, consecutive }: Resumed,
  { dryRun, clone }: ResumeSettings,
): string {
  if (next === null) return wasHalted ? 'stays halted' : `${dryRun ? 'would be' : 'now'} halted`
  const notes: string[] = []
  if (wasHalted) notes.push(dryRun ? 'halt would be lifted' : 'halt lifted')
  if (wasCut) notes.push('past its IDs, plus 10% of its remaining numbers')
  if (consecutive && !clone) notes.push(`consecutive, so check that ${next} was never issued`)
  return notes.join('; ')
}

function remarks({ dryRun, notHalted, businesses }: ResumeResult, flags: ResumeSettings): string[] {
  const leftAlone =
    notHalted > 0 && businesses.length > 0
      ? [
          `Businesses that were not halted, and were left as they are: ${notHalted}. If the database was restored and they have not been resumed since, they may be behind too; see docs/guides/runbook.md.`,
        ]
      : []
  if (dryRun) return [...leftAlone, 'Nothing was changed.']
  if (flags.clone)
    return ['This copy is now a separate store. Restart any client that has used this address.']
  if (flags.complete)
    return [...leftAlone, 'Noted: no business is missing. register and apply now add new ones as usual.']
  if (flags.moved) return leftAlone
  return [
    ...leftAlone,
    'If you registered a business after the backup, check that `idgen list` shows it. For 30 days, register and apply need --lost to add one that has issued IDs, or --new for one that has not. Once none is missing, run `idgen resume --complete`.',
  ]
}
