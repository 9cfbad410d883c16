import { expect, onTestFinished, test } from 'vitest'
import { withOwnServers } from '../support/fixtures.js'
import { scaled } from '../support/slowness.js'
import { SetStage } from './chaos-set.js'
import { runChaos } from './chaos.js'
import { Ledger } from './ledger.js'

test('the ledger sees a repeat, across chunks and streams', () => {
  const ledger = new Ledger()
  const [one, other] = [ledger.reader(), ledger.reader()]
  for (const [read, text] of [
    [one, '7\n50000'],
    [other, '5000000001\n8'],
    [one, '00001\n'],
  ])
    read(Buffer.from(text))
  expect(ledger.count).toBe(3)
  expect(ledger.repeats).toEqual([5_000_000_001])
})

withOwnServers('a short chaos run', () => {
  test(
    'repeats nothing, and every process recovers',
    async () => {
      const run = runChaos(SetStage, { ids: 1_000_000, faults: 14, seconds: scaled(90), seed: 1 })
      // A run that overstays still has to stop its servers.
      onTestFinished(() => run.catch(() => {}), scaled(300_000))
      const result = await run
      expect(result).toMatchObject({ repeats: [], problems: [] })
      expect(result.ids).toBeGreaterThanOrEqual(1_000_000)
    },
    scaled(120_000),
  )
})
