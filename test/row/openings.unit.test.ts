// Jumps just before midnight are made again in the next day, which a lost server may have opened already.
import { expect, test } from 'vitest'
import { movedTo } from '../../src/admin/shared/move-counter.js'
import { withCounter } from '../../src/row/row.js'

const MIDNIGHT_MS = Date.UTC(2027, 0, 2)
const NEW_DAY = BigInt(MIDNIGHT_MS / 86_400_000) * 1_000_000_000n
const jumpAt = (secondsBefore, count) => ({ at: MIDNIGHT_MS / 1000 - secondsBefore, count })

function rowAt(nowMs) {
  const jumps = [jumpAt(3600, 70_000n), jumpAt(120, 8000n), jumpAt(60, 30n)]
  const row = {
    name: 'N',
    format: '{date}-{serial:6}',
    timezone: 'UTC',
    max: 999_999n,
    stride: 1,
    floor: 0n,
    jumps,
  }
  return withCounter(row, NEW_DAY - 1_000_000_000n + 80_000n, nowMs)
}

test('a small jump does not take the place of a large one before it', () => {
  expect(rowAt(MIDNIGHT_MS + 1000).value).toBe(NEW_DAY + 8030n)
})

test('a member of a set that is advanced into the next day, before its clock is there, keeps its jumps', () => {
  expect(movedTo(rowAt(MIDNIGHT_MS - 1000), NEW_DAY + 774n).value).toBe(NEW_DAY + 8030n)
  expect(movedTo(rowAt(MIDNIGHT_MS - 1000), NEW_DAY + 9000n).value).toBe(NEW_DAY + 8999n)
})
