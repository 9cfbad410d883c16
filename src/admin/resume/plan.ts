import type { Changes, SequenceRow } from '../../row/row.js'
import type { Fingerprint } from '../../sql/session.js'

/** What `resume` will do with one business. */
export interface ResumePlan {
  /** Where it goes on, as users see the number. Undefined if it is to stay halted, and `problem` then says why. */
  next?: bigint
  problem?: string
  /** The margin is less than usual, as too few numbers are left. */
  wasCut?: boolean
  /** The changes to one member's row, as that is by the time of the write. */
  decide: (row: SequenceRow, fingerprint: Fingerprint) => Changes | undefined
}
