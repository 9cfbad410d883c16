import { expect, test } from 'vitest'
import { unknownBusiness } from '../../../src/base/input/business-name.js'
import { NotedUpstream } from '../../../src/sources/reserve/noted-upstream.js'
import { FakeClock } from '../../support/fake-clock.js'

test('a check remembers what it read of a business, but nothing of a name that does not exist', async () => {
  const state = { floor: 0n, definition: { format: '{seq}', ceiling: 99n } }
  const verdicts = new Map([
    ['real', state],
    ['typo', unknownBusiness('typo')],
  ])
  const calls = []
  const stock = {
    level: (business) => calls.push(`read ${business}`),
    note: () => calls.push('note real'),
    forget: (business) => calls.push(`note ${business}`),
  }
  const guard = {
    use: async (work) => work({ stock, version: () => '1' }),
    useMarks: async (work) => work({ of: () => new Map() }),
  }
  const upstream = new NotedUpstream({ checkAll: async () => verdicts }, guard, new FakeClock())
  const check = () => upstream.checkAll(['real', 'typo'], {}).then(() => calls.splice(0))
  expect(await check()).toEqual(['read real', 'read typo', 'note real', 'note typo'])
  expect(await check()).toEqual(['read typo', 'note typo'])
})
