import { capacity, checkCapacity, isWhatIf } from '../../admin/capacity.js'
import { IdgenError } from '../../base/errors.js'
import { firstGiven, type OptionsOf } from '../../base/input/options.js'
import { STATUSES, summarize } from '../../capacity/verdict.js'
import { type CapacityOptions, THRESHOLD_OPTIONS, type Thresholds } from '../../config/options/capacity.js'
import type { Context } from '../context.js'
import { CHECK_FLAG } from '../flags.js'
import { ClosedPipe, printMessage } from '../output.js'

type CapacityFlags = CapacityOptions & Thresholds & OptionsOf<typeof CHECK_FLAG>

const MAX_NAMED = 5

export async function runCapacity(
  context: Context,
  { check, ...flags }: CapacityFlags,
  businesses: string[],
): Promise<number> {
  const asked = { ...flags, businesses }
  const options = isWhatIf(asked) ? asked : { ...asked, ...context.store() }
  if (isWhatIf(asked)) context.refuseStore('A what-if, with --step and no business,')
  if (check) return runCheck(context, options)
  if (firstGiven(THRESHOLD_OPTIONS, flags))
    throw new IdgenError('INVALID_INPUT', 'A warning or critical threshold needs --check.')
  const reports = await capacity(options)
  if (reports.length === 0)
    printMessage('No business is registered. For a what-if, try `idgen capacity --step 5000`.')
  await context.report(reports, async () => (await import('../capacity-text.js')).renderCapacity(reports))
  return 0
}

async function runCheck(context: Context, options: CapacityOptions & Thresholds): Promise<number> {
  const result = await checkCapacity(options)
  const { status, businesses } = result
  const troubled = businesses.filter((business) => business.status !== 'ok')
  const named = troubled.length > 0 ? troubled.slice(0, MAX_NAMED) : businesses.slice(0, 1)
  const tally =
    businesses.length > 1 ? ` (${troubled.length} of ${businesses.length} businesses need attention)` : ''
  try {
    await context.report(result, () => [
      `${status.toUpperCase()}: ${named.map(summarize).join('; ')}${tally}`,
    ])
  } catch (error) {
    // A closed pipe usually gives exit code 0, which here would mean "ok" whatever the status is.
    if (!(error instanceof ClosedPipe)) throw error
  }
  return STATUSES.indexOf(status)
}
