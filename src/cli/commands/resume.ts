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
    ...table(result),
    ...remarks(result, flags).flatMap((remark) => wrapped(remark)),
  ])
  return reportHalts(result.businesses.flatMap(({ problem }) => problem ?? []))
}

function table({ businesses, dryRun }: ResumeResult): string[] {
  if (businesses.length === 0) return []
  const rows = businesses.map((each) => [
    each.business,
    each.previousNext,
    each.next ?? '-',
    noteOn(each, dryRun),
  ])
  return columns(['BUSINESS', 'NEXT', 'GOES ON FROM', 'NOTE'], rows, [1, 2])
}

function noteOn({ next, wasHalted, wasCut }: Resumed, isDryRun: boolean): string {
  if (next === null) return 'stays halted'
  const notes: string[] = []
  if (wasHalted) notes.push(isDryRun ? 'halted' : 'halt lifted')
  if (wasCut) notes.push('past its IDs, by a tenth of what is left')
  return notes.join('; ')
}

function remarks({ dryRun, notHalted, businesses }: ResumeResult, flags: ResumeSettings): string[] {
  const leftAlone = notHalted > 0 && businesses.length > 0 ? [`Left alone, as not halted: ${notHalted}.`] : []
  if (dryRun) return [...leftAlone, 'Nothing was changed.']
  if (flags.clone) return ['It is now a store of its own. Restart any client that has used this address.']
  if (flags.complete)
    return [
      ...leftAlone,
      'Recorded your word that no business is missing. register and apply now add new ones without asking.',
    ]
  if (flags.moved) return leftAlone
  return [
    ...leftAlone,
    'The backup may lack a business, so for 30 days register and apply add one only with --new or --lost. Once none is missing, run `idgen resume --complete`.',
  ]
}
