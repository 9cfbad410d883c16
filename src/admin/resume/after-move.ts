// After a move or for a clone, the operator's word is that nothing was lost, so a business goes on with no margin.
import { OptionError } from '../../base/errors.js'
import { smallest } from '../../base/input/integer.js'
import type { Jump } from '../../capacity/measured.js'
import { hasHigherMark, NO_HALT } from '../../row/halt.js'
import { dueJump, recordLife, spanOf } from '../../row/jump.js'
import { underLifeOf } from '../../row/life.js'
import { toSerial } from '../../row/period.js'
import type { SequenceRow } from '../../row/row.js'
import { nextOf } from '../../row/share.js'
import type { Rows } from '../shared/rows.js'
import type { ResumePlan } from './plan.js'

export interface Move {
  /** The option by which the operator gave their word. */
  option: 'moved' | 'clone'
  /** The jump that a row still has to make. */
  jumpOf: (row: SequenceRow) => Jump | undefined
}

export function planMove(rows: Rows, move: Move): ResumePlan {
  for (const row of rows) refuseHigherMark(row, move)
  const valueOf = (row: SequenceRow): bigint => row.value + spanOf(row, move.jumpOf(row))
  const next = smallest(...rows.map((row) => nextOf({ ...row, value: valueOf(row) })))
  return {
    next: toSerial(rows[0], next),
    decide: (row, { canary }) => {
      // Since the plan was made, a process may have halted the row with a higher mark.
      refuseHigherMark(row, move)
      const jump = move.jumpOf(row)
      const changes = { ...recordLife(row, { canary, jump }), ...NO_HALT }
      return jump ? { ...changes, value: valueOf(row) } : changes
    },
  }
}

/**
 * A move to another server needs no jump. But if the old server had restarted, and a business was not claimed from
 * afterwards, then that business's jump is still due. To find these, each row is read as if it were still on the
 * old server, whose last life is the one in the most recently written row.
 */
export function jumpsDueBeforeMove(all: SequenceRow[], { isSet }: { isSet: boolean }): Move['jumpOf'] {
  // A row that has been resumed already is an original again, and says nothing of the server that the copies are from.
  const sourceOf = (row: SequenceRow): string => `${row.share} ${row.origin}`
  const oldestFirst = all.filter((row) => row.lives.length > 0).sort((a, b) => a.minuteAt - b.minuteAt)
  const latestBySource = new Map(oldestFirst.map((row) => [sourceOf(row), row]))
  return (row) => {
    const jump = dueJump(row)
    // Only some members of a set may have been moved. One that was merely restarted keeps its ordinary jump.
    const hasStayed = isSet && row.origin === 'original' && jump?.cause === 'restart'
    if (hasStayed) return jump
    return dueJump(underLifeOf(row, latestBySource.get(sourceOf(row)) ?? row))
  }
}

function refuseHigherMark(row: SequenceRow, { option }: Move): void {
  if (!hasHigherMark(row)) return
  throw new OptionError(
    'REFUSED',
    option,
    `${row.name} has claimed numbers up to at least ${toSerial(row, row.haltMark)}, past its counter, so it cannot go on with no gap.`,
    `Run \`idgen resume ${row.name}\` first.`,
  )
}
