// A server that was restarted or replaced may have lost its latest commits, and nothing in it can say so. Each row
// therefore records the server's life, and the first claim under a new life skips the numbers that may have been
// handed out. That is a jump. Its size is a guess from the business's use; docs/how-it-works.md gives the bounds.
import { smallest } from '../base/input/integer.js'
import type { Jump, RecordedJump } from '../capacity/measured.js'
import { defaultSteps } from '../format/default-steps.js'
import { changeOfLife, lifeColumnsOf } from './life.js'
import { isLateJump } from './period.js'
import type { Changes, SequenceRow } from './row.js'
import { remainingOf } from './share.js'

/** A jump on the same server is this many times the recent use, once for a new start and once for a new table. */
const RESTART_FACTOR = 10
/** A jump on another server is larger, as it also has to clear smaller jumps that were themselves lost. */
const FAILOVER_FACTOR = 100
/**
 * Even a business that looks idle is taken to use one default step in this time. So a jump lands further on the later
 * it is made, and a snapshot that is rolled back to twice does not go on from the same place.
 */
const SECONDS_PER_IDLE_STEP = 24_000
/** A burst, divided by its own few seconds, would give an enormous rate. */
const SHORTEST_AVERAGE_SECONDS = 60
const KEPT_JUMPS = 8

/** The jump that the row's next claim has to make. A business that was never claimed from needs none, and a consecutive one makes none. */
export function dueJump(row: SequenceRow): Jump | undefined {
  const change = changeOfLife(row)
  if (change === 'none' || change === 'harmless' || row.claimed === 0n || row.consecutive) return undefined
  // A row with no life was last written by 0.1.0, so anything may have happened since.
  if (change === 'failover' || row.lives.length === 0) return failoverJump(row)
  const signs = change === 'restart and rebuild' ? 2 : 1
  return jumpOf(row, 'restart', signs * RESTART_FACTOR * (row.busiest + useWhileIdle(row)))
}

export function valueAfterJump(row: SequenceRow): bigint {
  return row.value + spanOf(row, dueJump(row))
}

/** How far a jump moves the counter. In a set, only every `stride`th number is this database's. */
export function spanOf(row: SequenceRow, jump: Jump | undefined): bigint {
  return (jump?.count ?? 0n) * BigInt(row.stride)
}

export function failoverJump(row: SequenceRow): Jump {
  return jumpOf(row, 'failover', failoverSizeOf(row))
}

/** What a margin records in a serial's history, so that the next period skips numbers too if it was added late. */
export function resumeJump(row: SequenceRow): RecordedJump | undefined {
  return row.base > 0n && !row.consecutive ? { ...failoverJump(row), cause: 'resume' } : undefined
}

/** How many numbers a failover's jump skips if there is room for it. */
export function failoverSizeOf(row: SequenceRow): number {
  return FAILOVER_FACTOR * (Math.max(row.step, row.busiest) + useWhileIdle(row))
}

/** The time since the row was last claimed from, or else registered. After a restore, that includes the backup's age. */
export function idleSecondsOf({ readAt, minuteAt, newerAt }: SequenceRow): number {
  const lastClaimAt = Math.max(minuteAt, newerAt)
  return lastClaimAt === 0 ? 0 : Math.max(0, readAt - lastClaimAt)
}

export interface LifeRecord {
  /** The value that marks a row as an original on this database. */
  canary: number
  /** The jump that is being made, if any. */
  jump?: RecordedJump | undefined
}

/** The changes that record the current server in the row, with the jump, so that the next claim does not jump again. */
export function recordLife(row: SequenceRow, { canary, jump }: LifeRecord): Changes {
  return { ...lifeColumnsOf(row), canary, jumps: jumpsWith(row, jump) }
}

/** The row's history of jumps with one more, in as many entries as its column is sure to hold. */
export function jumpsWith(row: SequenceRow, jump: RecordedJump | undefined): RecordedJump[] {
  const all = jump ? [...row.jumps, jump] : row.jumps
  if (all.length <= KEPT_JUMPS) return all
  const [oldest, second, ...rest] = all as [RecordedJump, RecordedJump, ...RecordedJump[]]
  if (!isLateJump(row, oldest)) return [second, ...rest]
  // The next period has yet to make the oldest jump, so that is merged with the one after it, and not forgotten.
  return [{ ...oldest, count: oldest.count + second.count }, ...rest]
}

export function describeJump(name: string, { count, cause, wasCut }: RecordedJump): string {
  const why =
    cause === 'restart'
      ? 'the database restarted, or its table, folder or cluster changed'
      : 'it is on another server than before, or its cluster was started anew'
  const advice = wasCut
    ? 'That was cut short at 10% of its remaining numbers, so after a restore it may not be enough. If data was lost, see docs/guides/runbook.md.'
    : 'If no data was lost, there is nothing to do. Otherwise see docs/guides/runbook.md.'
  return `${name} skipped ${count} numbers as a precaution: ${why}. ${advice}`
}

/** No jump takes more than a tenth of what is left. */
function jumpOf(row: SequenceRow, cause: Jump['cause'], size: number): Jump {
  const wanted = BigInt(Math.ceil(size))
  const count = smallest(wanted, remainingOf(row) / 10n)
  return { at: Math.floor(row.nowMs / 1000), count, cause, wasCut: count < wanted }
}

/** A guess at what was claimed after the last claim that the row knows of. It only ever grows as time passes. */
function useWhileIdle(row: SequenceRow): number {
  // The average is over all the time up to now, so that a single batch is not read as a daily habit.
  const seconds = Math.max(SHORTEST_AVERAGE_SECONDS, row.readAt - row.olderAt)
  const averagePerSecond = Number(row.claimed - row.olderClaimed) / seconds
  const leastPerSecond = defaultSteps(row.max).step / SECONDS_PER_IDLE_STEP
  return (averagePerSecond + leastPerSecond) * idleSecondsOf(row)
}
