import { expect, test } from 'vitest'
import { simulate } from './simulation.js'

test.each([1, 101, 201])(
  '100 seeds of faults from %i repeat no number, and every waiter settles',
  async (first) => {
    let issued = 0
    for (let seed = first; seed < first + 100; seed++) issued += await simulate(seed)
    expect(issued).toBeGreaterThan(100_000 / 3)
  },
)

test('a reserve serves serials from a member that is a period ahead of the other', async () => {
  expect(await simulate(324)).toBeGreaterThan(0)
})

test('an advance into the next period keeps the jump of a member whose clock is behind', async () => {
  expect(await simulate(3093)).toBeGreaterThan(0)
})

test('a seed replays exactly', async () => {
  for (const seed of [11, 12, 13]) expect(await simulate(seed)).toBe(await simulate(seed))
})
