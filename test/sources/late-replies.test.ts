// What arrives after newer news, or after its caller has gone.
import { expect, onTestFinished, test } from 'vitest'
import { openServableTier, readSettings } from '../../src/connect.js'
import { advance } from '../../src/index.js'
import { Failover } from '../../src/sources/failover.js'
import { SqliteFile } from '../../src/sql/sqlite/file.js'
import { FakeClock } from '../support/fake-clock.js'
import {
  code,
  makeStore,
  newGate,
  newMysqlUrl,
  proxyTo,
  query,
  sourceOf,
  withMysql,
} from '../support/fixtures.js'
import { setUp } from './reserve/support.js'

const REQUEST = { min: 1, max: 10, signal: new AbortController().signal }

/** The tier itself, which tells its stock. */
async function reserveOf(url, reserve) {
  const tier = await openServableTier({ url, reserve }, readSettings({}), 10_000)
  onTestFinished(() => tier.close())
  return tier
}

test('a call to a busy member lasts while somebody waits for it, and no longer than an attempt after', async () => {
  const clock = new FakeClock()
  const targets = ['quick', 'busy'].map((label) => ({ label, progress: () => clock.elapsed() }))
  const failover = new Failover({ targets, clock, attemptMs: 2000 })
  const signals = []
  const hang = (signal) => new Promise(() => signals.push(signal))
  const caller = new AbortController()
  await Promise.all([
    failover.all(async ({ label }, signal) => label === 'quick' || hang(signal), caller.signal),
    clock.advance(300),
  ])
  failover.all((_, signal) => hang(signal), caller.signal).catch(() => {})
  await clock.advance(10_000)
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false, false])
  caller.abort()
  await clock.advance(2500)
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true])
})

withMysql('on MySQL', () => {
  test('a halt on a member that answers too late for each check still revokes its numbers', async () => {
    const url = await makeStore([newMysqlUrl(), newMysqlUrl()])
    const far = await proxyTo(url[1])
    const source = await sourceOf({ url: [url[0], far.front(url[1])] })
    const [{ store_id: member }] = await query(url[1], 'SELECT store_id FROM idgen_store')
    await query(url[1], 'UPDATE idgen_sequence SET halt_mark = 99')
    far.delayMs = 110
    await expect
      .poll(async () => (await source.checkAll(['N'], REQUEST)).get('N'), { interval: 500 })
      .toMatchObject({ partial: true, revoked: [member] })
  })

  test('a claim made while a check reads its row is not taken for a counter that went back', async () => {
    const url = await makeStore(newMysqlUrl())
    const proxy = await proxyTo(url)
    const [checker, claimer] = [await sourceOf({ url: proxy.front(url) }), await sourceOf({ url })]
    let writes = 0
    proxy.onRequest = (text) => void (writes += text.includes('UPDATE'))
    proxy.holdsReply = (text) => text.includes('packed') && claimer.claim('N', REQUEST)
    expect([(await checker.checkAll(['N'], REQUEST)).get('N'), writes]).toMatchObject([{ floor: 0n }, 0])
  })

  test.each([
    ['an advance', (url) => advance({ url, business: 'N', to: 1e6 }), { first: 1_000_000n }],
    ['a halt', (url) => query(url, 'UPDATE idgen_sequence SET halt_mark = 99999'), code('UNREACHABLE')],
  ])('a top-up that arrives late does not undo %s in the reserve for good', async (_, change, outcome) => {
    const { direct, proxy, url, file } = await setUp()
    const source = await reserveOf(url, file)
    await source.claim('N', REQUEST)
    await expect.poll(() => source.reserved('N')).toBe(990)
    const [reply, isHeld] = [newGate(), newGate()]
    proxy.holdsReply = (text) => {
      if (!text.includes('claimed') || text.includes('packed')) return undefined
      proxy.holdsReply = undefined
      isHeld.open()
      return reply.opened
    }
    await source.claim('N', { ...REQUEST, min: 900, max: 900, bulk: true })
    await isHeld.opened
    await change(direct)
    await source.checkAll(['N'], REQUEST)
    reply.open()
    await expect.poll(() => source.reserved('N')).toBeGreaterThan(900)
    await source.checkAll(['N'], REQUEST)
    if (outcome.first) await expect.poll(() => source.reserved('N')).toBeGreaterThan(900)
    proxy.cut('drop')
    expect(await source.claim('N', REQUEST).catch((error) => error)).toMatchObject(outcome)
  })

  test('marks that another process saved while the file was set aside count in a check', async () => {
    const { direct, url, file, take } = await setUp()
    const source = await reserveOf(url, file)
    await source.claim('N', REQUEST)
    await expect.poll(() => source.reserved('N')).toBe(990)
    await source.checkAll(['N'], REQUEST)
    const other = new SqliteFile({ path: file, create: false, busyTimeoutMs: 1000 })
    other.query('BEGIN IMMEDIATE')
    await source.check('N', REQUEST)
    other.close()
    expect((await take(3000)).lines).toHaveLength(3000)
    await expect.poll(() => source.reserved('N')).toBeGreaterThan(0)
    await query(direct, 'UPDATE idgen_sequence SET value = 1000')
    expect((await source.checkAll(['N'], REQUEST)).get('N')).toMatchObject(code('HALTED'))
  })
})
