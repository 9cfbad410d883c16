// The errors with which `resume` changes nothing.
import { hasCode, invalidOption, OptionError } from '../../base/errors.js'
import type { ResumeSettings } from '../../config/options/whole-store.js'
import { runAgain } from '../shared/evidence/check-move.js'
import type { IdEvidence } from '../shared/evidence/evidence.js'
import { isHalted, type Rows } from '../shared/rows.js'
import { commandOf, namesIn } from './settings.js'

const IF_DATA_WAS_LOST = 'If the database has lost data, as after a snapshot, and you have not resumed it yet'

/** The usual advice, to register the business, would start one that the backup lacks at 1 again. */
export function adviseOnUnknown(error: unknown): never {
  if (!hasCode(error, 'UNKNOWN_BUSINESS')) throw error
  throw new OptionError(
    'UNKNOWN_BUSINESS',
    'businesses',
    error.reason,
    (spell) =>
      `If it is missing from the backup, register it again with its old settings and ${spell('lost')}. If it is a file of IDs, give it as ${spell('ids')}.`,
  )
}

export function refuseContradictions(settings: ResumeSettings): void {
  const { moved, clone, force, ids, above, businesses = [] } = settings
  const given = Object.entries({ moved, clone, ids, above })
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([name]) => name)
  const [first = '', second] = given
  if ((moved || clone) && second)
    throw invalidOption(first, (spell) => `Give ${spell(first)} or ${spell(second)}, not both.`)
  if (clone && (force || businesses.length > 0)) {
    throw invalidOption(
      'clone',
      (spell) =>
        `${spell('clone')} is for a whole store that is halted, so it takes no business and no ${spell('force')}.`,
    )
  }
}

export function nothingHalted(
  store: string,
  settings: ResumeSettings,
  evidence: IdEvidence | undefined,
): OptionError {
  const names = namesIn(settings)
  const what = names.length > 0 ? `There is no halt to lift for ${names.join(' or ')}` : 'Nothing is halted'
  const when = settings.moved ? 'If its files have been moved' : IF_DATA_WAS_LOST
  return new OptionError(
    'REFUSED',
    'force',
    `${what} on ${store}${evidence ? ', and no counter is behind those IDs' : ''}, so nothing was changed.`,
    `${when}, ${runAgain(commandOf({ ...settings, force: true }))}.`,
  )
}

/**
 * Refuses if the given IDs are past some counters although nothing is halted. Moving only those counters would look
 * like a full recovery, and leave the other businesses to repeat their IDs.
 */
export function refuseUnnoticedLoss(store: string, settings: ResumeSettings, chosen: Rows[]): void {
  const behind = chosen.filter((rows) => !isHalted(rows))
  // A retired business can stay halted for good, so its halt says nothing about this loss.
  const wasNoticed = chosen.some((rows) => isHalted(rows) && !rows[0].retired)
  if (behind.length === 0 || wasNoticed) return
  const forAll = runAgain(commandOf({ ...settings, force: true }))
  const forThese = runAgain(commandOf({ ...settings, businesses: behind.map(([{ name }]) => name) }))
  throw new OptionError(
    'REFUSED',
    'force',
    `Nothing is halted on ${store}, but some counters are behind those IDs, and others may be too. Nothing was changed.`,
    `${IF_DATA_WAS_LOST}, ${forAll}. If you know that no other business is behind, ${forThese}.`,
  )
}
