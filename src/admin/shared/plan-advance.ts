import { IdgenError, OptionError } from '../../base/errors.js'
import { largest } from '../../base/input/integer.js'
import { isHaltedRow, resumePoint } from '../../row/halt.js'
import { dueJump, hasNewLife, recordLife, valueAfterJump } from '../../row/jump.js'
import { clockLeap } from '../../row/refusals.js'
import type { Changes, SequenceRow } from '../../row/row.js'
import type { Connection } from '../../sql/connection.js'
import type { Fingerprint } from '../../sql/session.js'
import { isHalted, movedTo, resumedAt, type Rows } from './rows.js'

const KEPT_OVERRULED = 16

/** Refuses a move that cannot be made, or gives what it changes in each row. */
export function planAdvance(
  before: Rows,
  target: bigint,
  settings: { force?: boolean | undefined },
  wrongMark?: bigint,
): (row: SequenceRow, connection: Connection) => Changes {
  const { name, ceiling, base, max } = before[0]
  if (before.some((row) => row.isLeap) && !settings.force) throw clockLeap(before[0])
  // A business that was halted at its ceiling can only become an exhausted one.
  if (target > (isHalted(before) ? ceiling + 1n : ceiling)) {
    throw new IdgenError(
      'REFUSED',
      `${target - base} is past the ceiling of ${name}, ${max}.`,
      'Raise that first with `idgen alter`.',
    )
  }
  // What a halt asks for is no slip of the finger.
  const from = largest(
    ...before.map((row) =>
      isHaltedRow(row) && row.haltMark !== wrongMark ? resumePoint(row).next : row.value + 1n,
    ),
  )
  if (!settings.force && target > from && (target - from) * 2n > ceiling + 1n - from) {
    throw new IdgenError(
      'REFUSED',
      `Going on from ${target - base} would use over half of what ${name} has left, and cannot be undone.`,
      `If that is meant, run \`idgen advance ${name} --to ${target - base} --force\`.`,
    )
  }
  return (row, { fingerprint }) => {
    const overruled = wrongMark
      ? [...row.overruled.filter((mark) => mark !== wrongMark), wrongMark].slice(-KEPT_OVERRULED)
      : row.overruled
    const judged = row.haltMark === wrongMark ? { ...row, haltMark: 0n } : row
    return { ...changesFor(judged, fingerprint, target, settings.force ?? false), overruled }
  }
}

function changesFor(row: SequenceRow, fingerprint: Fingerprint, target: bigint, force: boolean): Changes {
  const { name, base } = row
  const wasHalted = isHaltedRow(row)
  const { known, margin, next } = resumePoint(row)
  // Confirming the date says nothing of what was lost, so the halt stays, for `resume` to end.
  if (wasHalted && row.isLeap) return { value: largest(row.value, target - 1n) }
  if (wasHalted && target <= known) {
    throw new OptionError(
      'REFUSED',
      'to',
      `${name} has claimed numbers up to at least ${known - base}, so ${target - base} would repeat IDs.`,
      (spell) =>
        `Use ${spell('to', next - base)}. If you are sure that this mark is wrong, add ${spell('overrule', known - base)}.`,
    )
  }
  if (wasHalted && target < next && !force) {
    throw new OptionError(
      'REFUSED',
      'to',
      `${name} has claimed numbers up to at least ${known - base}, and perhaps far more.`,
      (spell) =>
        `Use ${spell('to', next - base)}, which adds a margin of ${margin}, or ${spell('force')} if you know the highest number ever issued.`,
    )
  }
  if (wasHalted) return resumedAt(row, fingerprint, target)
  // A jump that is due is made now, so that the next number is the one reported.
  const value = valueAfterJump(row)
  const settled = hasNewLife(row)
    ? recordLife(row, {
        canary: fingerprint.canary,
        jump: value >= target || row.base ? dueJump(row) : undefined,
      })
    : {}
  return { ...settled, ...movedTo({ ...row, value }, target) }
}
