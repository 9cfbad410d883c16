import { expect, test } from 'vitest'
import { IdgenError, ignore } from '../../src/base/errors.js'
import { RefillScheduler } from '../../src/engine/refill-scheduler.js'
import { FakeClock } from '../support/fake-clock.js'

/** When each attempt starts, if all fail after 100 ms and every pause is half its longest. */
async function attemptTimes(hurries) {
  const clock = Object.assign(new FakeClock(), { random: () => 0 })
  const times = []
  const scheduler = new RefillScheduler({
    clock,
    attemptMs: 1000,
    label: 'the source',
    wanted: () => true,
    fetch: async () => {
      times.push(clock.timeMs)
      await clock.sleep(100)
      throw new IdgenError('UNREACHABLE', 'Down.')
    },
    accept: ignore,
    fail: ignore,
  })
  for (const [atMs, rank] of Object.entries(hurries)) clock.after(Number(atMs), () => scheduler.hurry(rank))
  void scheduler.kick()
  await clock.advance(400)
  return times
}

test.each([
  ['no hurry leaves the pauses doubling', {}, [0, 112.5, 237.5, 387.5]],
  ['a hurry during a pause ends it', { 105: 0 }, [0, 105, 230, 380]],
  ['a hurry during an attempt skips the pause after it', { 50: 0 }, [0, 100, 225, 375]],
  ['two pauses in a row are not skipped', { 50: 1, 150: 1, 210: 2, 250: 1 }, [0, 100, 225, 325]],
  ['unless the rank falls', { 50: 2, 150: 1, 250: 1 }, [0, 100, 200, 350]],
])('%s', async (_, hurries, times) => {
  expect(await attemptTimes(hurries)).toEqual(times)
})
