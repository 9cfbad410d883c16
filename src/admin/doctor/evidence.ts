import type { IdEvidence } from '../shared/evidence/evidence.js'
import { runAgain } from '../shared/evidence/check-move.js'
import { isPastCounter } from '../shared/evidence/shown.js'
import type { Rows } from '../shared/rows.js'
import { ok, type Outcome, problem } from './finding.js'

const MAX_NAMED = 5

/** `all` must have been read after the evidence. */
export function checkEvidence(all: Rows[], { shown, flags, report }: IdEvidence): Outcome {
  const behind = all.flatMap((rows) => {
    const [{ name }] = rows
    const ids = shown.get(name)
    return ids && isPastCounter(rows, ids) ? { name, id: ids.highestId } : []
  })
  if (shown.size === 0) return ok('There is no ID to check.')
  if (behind.length === 0) {
    const whose = shown.size > MAX_NAMED ? `${shown.size} businesses` : [...shown.keys()].join(', ')
    const unread =
      report.unread > 0
        ? ` ${report.unread} lines had no ID of those businesses. If they hold other IDs, a business is missing, or has to be named.`
        : ''
    return ok(`Every ID that was read is below its counter, for ${whose}.${unread}`)
  }
  const named = behind
    .slice(0, MAX_NAMED)
    .map(({ name, id }) => `${name} is behind its IDs, which go up to ${id}`)
  const more = behind.length > MAX_NAMED ? `; and ${behind.length - MAX_NAMED} more` : ''
  const command = `idgen resume ${behind.map(({ name }) => name).join(' ')} ${flags}`
  return problem(
    'fail',
    `${named.join('; ')}${more}.`,
    'Those IDs could be issued again.',
    `If the database was restored and you have not resumed it yet, other businesses may be behind too, so follow docs/guides/runbook.md. Otherwise stop the clients, and ${runAgain(command)}.`,
  )
}
