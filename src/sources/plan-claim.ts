import { BusinessError, IdgenError, type LockTimeout } from '../base/errors.js'
import { largest, smallest } from '../base/input/integer.js'
import { countFor } from '../engine/run.js'
import type { ClaimRequest } from '../engine/source.js'
import type { Definition } from '../format/definition.js'
import { periodsIn } from '../format/format.js'
import { baseOf } from '../format/period.js'
import type { Claim } from '../sql/tables/sequence-claim.js'
import { remainingOf, type SequenceRow } from '../sql/tables/sequence-row.js'

/** What to ask of a row for a request. */
export function planClaim(row: SequenceRow, request: ClaimRequest, mark: bigint): Claim {
  // Another member's floor may lie in a period that this one's clock has yet to reach.
  const floor = row.base && baseOf(request.floor ?? 0n) > row.base ? 0n : (request.floor ?? 0n)
  const above = largest(row.opening, floor - 1n)
  const remaining = remainingOf(row, largest(row.value, above))
  if (remaining === 0n)
    throw exhausted(
      row,
      row.ceiling === row.base
        ? 'has passed the last date that its format tells apart'
        : `is exhausted at its ceiling of ${row.max}`,
    )
  const count = smallest(BigInt(countFor(request, row)), remaining)
  if (count < 1n)
    throw new BusinessError('FAILED', `A claim on ${row.name} would be empty.`, 'Check its step.')
  return { count, mark, above }
}

export function exhausted(business: Definition, detail: string): IdgenError {
  const { name } = business
  const unit = periodsIn(business)?.unit
  const advice = `aise its ceiling with \`idgen alter ${name} --max N\`, or widen its number with --format.`
  return new IdgenError(
    'EXHAUSTED',
    `${name} ${detail}.`,
    unit ? `It starts again with the next ${unit}. Or r${advice}` : `R${advice}`,
  )
}

export function clockLeap({ name, nowMs }: SequenceRow): IdgenError {
  const reason = `The store's clock says ${new Date(nowMs).toISOString().slice(0, 10)}, over a year past the last claim of ${name}, and its serials could never come back from there.`
  return new BusinessError(
    'REFUSED',
    reason,
    `If that date is right, confirm it with \`idgen advance ${name} --to 1 --force\`.`,
  )
}

export function retired(name: string): IdgenError {
  return new IdgenError(
    'RETIRED',
    `${name} is retired.`,
    `To use it again, run \`idgen retire ${name} --undo\`.`,
  )
}

export function locked(name: string, label: string, cause: LockTimeout): IdgenError {
  const reason = `${name} is locked on ${label} by another transaction, which has been open for over a second.`
  return new BusinessError(
    'BUSY',
    reason,
    'Commit or end that transaction; SHOW PROCESSLIST shows who is connected.',
    { cause },
  )
}
