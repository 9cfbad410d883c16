// A server that was restarted or replaced may have lost its latest commits, and nothing in it can say so. Each row
// therefore records the server's life, and the first claim under a new life skips the numbers that may have been
// handed out. That is a jump. Its size is a guess from the business's use; docs/failover.md gives the bounds.
import { smallest } from '../base/input/integer.js'
import type { Jump, RecordedJump } from '../capacity/measured.js'
import { DAY_SECONDS } from '../capacity/plan.js'
import { changeOfLife, lifeColumnsOf } from './life.js'
import type { Changes, SequenceRow } from './row.js'
import { remainingOf } from './share.js'

/** A jump on the same server is this many times the recent use, once for a new start and once for a new table. */
const RESTART_FACTOR = 10
/** A jump on another server is larger, as it also has to clear smaller jumps that were themselves lost. */
const FAILOVER_FACTOR = 100
const KEPT_JUMPS = 8

/** The jump that the row's next claim has to make. A business that was never claimed from needs none. */
export function dueJump(row: SequenceRow): Jump | undefined {
  const change = changeOfLife(row)
  if (change === 'none' || change === 'harmless' || row.claimed === 0n) return undefined
  // Only 0.1.0, which recorded no life, has written the row. So anything may have happened since.
  if (row.lives.length === 0) return resumeJump(row)
  if (change === 'failover') return failoverJump(row)
  const signs = change === 'restart and rebuild' ? 2 : 1
  return jumpOf(row, 'restart', signs * RESTART_FACTOR * recentUseOf(row))
}

export function valueAfterJump(row: SequenceRow): bigint {
  return row.value + spanOf(row, dueJump(row))
}

/** How far a jump moves the counter. In a set, only every `stride`th number is this database's. */
export function spanOf(row: SequenceRow, jump: Jump | undefined): bigint {
  return (jump?.count ?? 0n) * BigInt(row.stride)
}

/**
 * What `resume` adds to the margin. It grows with time even for an idle business, by a step each time that the
 * dump's age doubles, so that one dump restored twice resumes further on.
 */
export function resumeJump(row: SequenceRow): Jump {
  return failoverJump(row, row.step * Math.log2(1 + idleSecondsOf(row)))
}

export interface LifeRecord {
  /** The value that marks a row as an original on this database. */
  canary: number
  /** The jump that is being made, if any. */
  jump?: RecordedJump | undefined
}

/** The changes that record the current server in the row, with the jump, so that the next claim does not jump again. */
export function recordLife(row: SequenceRow, { canary, jump }: LifeRecord): Changes {
  const jumps = jump ? [...row.jumps, jump].slice(-KEPT_JUMPS) : row.jumps
  return { ...lifeColumnsOf(row), canary, jumps }
}

export function describeJump(name: string, { count, cause, wasCut }: RecordedJump): string {
  const why =
    cause === 'restart'
      ? "its server was restarted, its table rebuilt or its cluster's members changed"
      : 'it is on another server than it was last known to be, or its cluster was started anew'
  const cut = wasCut
    ? ' That was cut short, to a tenth of what was left: if claims were lost, run `idgen resume`.'
    : ''
  return `${name} skipped ${count} numbers, as ${why}, and the latest claims may have been lost.${cut}`
}

function failoverJump(row: SequenceRow, extraUse = 0): Jump {
  return jumpOf(row, 'failover', FAILOVER_FACTOR * (Math.max(row.step, recentUseOf(row)) + extraUse))
}

/** No jump takes more than a tenth of what is left. */
function jumpOf(row: SequenceRow, cause: Jump['cause'], size: number): Jump {
  const wanted = BigInt(Math.ceil(size))
  const count = smallest(wanted, remainingOf(row) / 10n)
  return { at: Math.floor(row.nowMs / 1000), count, cause, wasCut: count < wanted }
}

/** What was claimed in its busiest recent minute, plus its average rate times the time since its last claim. */
function recentUseOf(row: SequenceRow): number {
  const idleSeconds = idleSecondsOf(row)
  const activeSeconds = Math.max(0, row.readAt - idleSeconds - row.olderAt)
  // One burst, divided by its own few seconds, would give an enormous rate. So until there is a day of history,
  // the idle time since the burst counts towards the average too.
  const seconds = Math.max(activeSeconds, Math.min(DAY_SECONDS, activeSeconds + idleSeconds + 10))
  const perSecond = Number(row.claimed - row.olderClaimed) / seconds
  return row.busiest + perSecond * idleSeconds
}

function idleSecondsOf({ readAt, minuteAt, newerAt }: SequenceRow): number {
  const lastClaimAt = Math.max(minuteAt, newerAt)
  return lastClaimAt === 0 ? 0 : Math.max(0, readAt - lastClaimAt)
}
