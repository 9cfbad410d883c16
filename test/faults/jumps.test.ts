import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { advance, capacity, doctor, init, list, migrateDown } from '../../src/index.js'
import { dueJump } from '../../src/row/jump.js'
import { dump } from '../support/db-server.js'
import {
  cli,
  makeStore,
  newMysqlUrl,
  newSqliteUrl,
  nextOf,
  onEachStore,
  open,
  ownServer,
  query,
  range,
  repeatsIn,
  service,
  take,
  tempFolder,
  userOf,
  withMysql,
  withOwnServers,
} from '../support/fixtures.js'
import { age, changeLife, DAY } from '../support/going-back.js'
import { nextSecond } from '../support/next-second.js'
import * as staged from '../support/staged.js'

const DEFAULT = { N: { numeric: true } }

function rowWith(changes) {
  const steady = {
    claimed: 50_000_000n,
    olderAt: DAY,
    olderClaimed: 0n,
    newerAt: 8 * DAY,
    minuteAt: 11 * DAY,
    readAt: 11 * DAY + 864,
  }
  const busiest = { busiest: 50_000 }
  const rest = {
    origin: 'original',
    lives: ['a:1:1'],
    life: 'a:2:1',
    step: 5000,
    value: 50_000_000n,
    stride: 1,
    ceiling: 10n ** 11n,
    max: 10n ** 11n,
  }
  return { ...steady, ...busiest, ...rest, ...changes }
}

test('in the reference case a restart costs a fifth of a day, and a failover two days', () => {
  const days = (life) => Number((Number(dueJump(rowWith({ life })).count) / 5_000_000).toFixed(2))
  expect(['a:2:1', 'a:1:2', 'a:2:2', 'b:1:1'].map(days)).toEqual([0.2, 0.2, 0.4, 2])
})

test('a batch is never read as a habit, but a steady rate counts for the time since the last claim', () => {
  const batch = { claimed: 300n, busiest: 300, olderAt: DAY, newerAt: DAY, minuteAt: DAY, max: 999_999n }
  const after = (seconds) => dueJump(rowWith({ ...batch, readAt: DAY + seconds })).count
  expect([0, 3600, 30 * DAY].map(after)).toEqual([3000n, 6002n, 7080n])
  // Ten days at 5 million a day, and then one idle day, of which the row may have lost the claims.
  expect(Number(dueJump(rowWith({ readAt: 12 * DAY })).count) / 5_000_000).toBeCloseTo(9.2, 1)
})

test('whatever the history, a later jump lands further on', () => {
  const history = fc.record({
    claimed: fc.bigInt(1n, 10n ** 8n),
    busiest: fc.integer({ min: 1, max: 1e6 }),
    step: fc.integer({ min: 1, max: 1e5 }),
    olderAt: fc.integer({ min: DAY, max: 11 * DAY }),
    life: fc.constantFrom('a:2:1', 'a:2:2', 'b:1:1'),
  })
  const property = fc.property(history, fc.integer({ min: 0, max: 400 * DAY }), (changes, idle) => {
    const after = (seconds) =>
      dueJump(rowWith({ ...changes, ceiling: 10n ** 18n, readAt: 11 * DAY + seconds })).count
    expect(after(idle + 600) - after(idle)).toBeGreaterThan(1200n)
  })
  fc.assert(property, { seed: 21 })
})

onEachStore((newUrl) => {
  test('a jump is made once however many race, and is told of', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true, step: 10, maxStep: 10 } })
    await take(url, 5)
    await query(url, staged.clockStopped())
    await changeLife(url, 'server')
    expect((await doctor({ url })).findings.find(({ check }) => check === 'jumps').detail).toContain(
      '1 of the businesses will jump',
    )
    const runs = await Promise.all(range(1, 8).map(() => cli('take N', { url })))
    expect(runs.flatMap(({ lines }) => lines).sort()).toEqual(range(1006, 1013))
    expect(runs.map(({ stderr }) => stderr).join('')).toMatch(
      /^warning: N skipped 1000 numbers as a precaution: it is on another server.*\n$/,
    )
    expect((await doctor({ url })).findings.find(({ check }) => check === 'jumps')).toMatchObject({
      status: 'ok',
      detail: expect.stringContaining('N skipped 1000'),
    })
  })

  test('there is none before the first claim, and it takes at most a tenth of what is left', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true, start: 101, max: 1101 } })
    await changeLife(url, 'server')
    expect(await cli('take N', { url })).toMatchObject({ lines: ['101'], stderr: '' })
    await changeLife(url, 'server')
    expect(await cli('take N', { url })).toMatchObject({
      lines: ['202'],
      stderr: expect.stringContaining('cut short'),
    })
    expect((await doctor({ url })).findings).toContainEqual(
      expect.objectContaining({ check: 'jumps', status: 'warn' }),
    )
  })

  test('it follows the busiest recent minute, and leaves out earlier jumps and an advance', async () => {
    const url = await makeStore(newUrl(), DEFAULT)
    const jump = async () => {
      await changeLife(url, 'start')
      const before = await nextOf(url)
      return (await take(url))[0] - before
    }
    for (const count of [1000, 10]) await take(url, count).then(() => age(url, DAY))
    await advance({ url, business: 'N', by: 1e9 })
    await take(url)
    const jumps = [await jump(), await jump()]
    for (const _ of range(1, 3)) await age(url, 8 * DAY).then(() => take(url))
    jumps.push(await jump())
    expect(jumps.map((size) => Math.round(size / 100))).toEqual([100, 100, 0])
  })

  test.each([
    ['invoices', { format: 'INV-{seq:6}' }, 300],
    ['INT keys', { numeric: true, max: 2 ** 31 - 1 }, 1_000_000],
  ])('one batch of %s, 30 idle days and a restart skip at most 25 batches', async (_, settings, batch) => {
    const url = await makeStore(newUrl(), { N: settings })
    await take(url, batch)
    await age(url, 30 * DAY)
    await changeLife(url, 'start')
    await take(url)
    const skipped = Number(await nextOf(url)) - batch - 2
    expect(skipped / batch).toSatisfy((batches) => batches > 10 && batches <= 25)
  })

  test('doctor names a host name that changes at each start, but not a failover and the way back', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true, max: 2 ** 31 - 1 } })
    await take(url, 300_000)
    const findings = []
    for (const _ of range(1, 9)) {
      await changeLife(url, 'server')
      await take(url)
      findings.push((await doctor({ url })).findings.find(({ check }) => check === 'jumps'))
    }
    expect(findings[1].status).toBe('ok')
    expect(findings[8]).toMatchObject({
      status: 'warn',
      detail: expect.stringMatching(/8 times this week.* \d+% of its range.*new host name/),
      fix: expect.stringContaining('fixed host name'),
    })
  })

  test('a move does not cancel one that was due', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true }, M: { numeric: true } })
    await take(url, 100)
    await changeLife(url, 'start')
    await query(url, staged.idleFor(5))
    await take(url, 1, 'M')
    await query(url, staged.copiedFromElsewhere())
    await cli('resume --moved', { url })
    expect(Number(await take(url))).toBeGreaterThan(1100)
    expect(await take(url, 1, 'M')).toEqual(['2'])
  })

  test('advance does not skip one that is due, and capacity counts those that recur', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true, step: 10 } })
    await take(url)
    await query(url, staged.clockStopped())
    await changeLife(url, 'server')
    expect(await advance({ url, business: 'N', by: 5 })).toMatchObject({ next: '1002' })
    await query(url, staged.useMeasuredFor(2 * DAY))
    const jumpsPerDay = async () => (await capacity({ url }))[0].measuredBurn.jumpsPerDay
    expect(await jumpsPerDay()).toBe(0)
    await changeLife(url, 'server')
    await take(url)
    expect(await jumpsPerDay()).toBe(1000)
  })
})

test('the service counts its jumps', async () => {
  const url = await makeStore(newSqliteUrl())
  const run = await service(['--db', url, '--business', 'N'])
  await changeLife(url, 'server')
  await fetch(`${run.url}/v1/ids/N?n=15`)
  expect(await (await fetch(`${run.url}/metrics`)).text()).toMatch(/^idgen_jumps_total\{business="N"\} 1$/m)
  expect(run.stderr).toContain('jump N skipped')
})

withMysql('on MySQL', () => {
  test('rebuilding the table, our migrations and taking a dump halt nothing, and cost little', async () => {
    const url = await makeStore(newMysqlUrl())
    await take(url)
    const events = [
      () => dump(url),
      () => nextSecond().then(() => query(url, 'OPTIMIZE TABLE idgen_sequence')),
      () => query(url, 'ALTER TABLE idgen_sequence ADD COLUMN note TEXT, ALGORITHM = COPY'),
      () => migrateDown({ url }).then(() => init({ url })),
    ]
    for (const event of events) await event().then(() => take(url))
    expect(Number(await nextOf(url))).toBeLessThan(200)
  })

  test('a set that is formed after a rollback starts above the jump', async () => {
    const url = [await makeStore(newMysqlUrl()), newMysqlUrl()]
    await take(url[0], 5)
    await changeLife(url[0], 'server')
    await init({ url, set: true })
    expect(Number(await take(url[1]))).toBeGreaterThan(1005)
  })
})

withOwnServers('a real server', () => {
  test('that restarts or crashes leaves a small gap, and discards no buffer and no reserve', async () => {
    const server = await ownServer()
    const url = await makeStore(`${server.url}/shop`, {
      ...DEFAULT,
      held: { numeric: true, step: 10, maxStep: 10 },
    })
    const events = []
    const options = {
      url,
      reserve: join(tempFolder(), 'r.db'),
      checkEveryMs: 100,
      onEvent: ({ type }) => events.push(type),
    }
    const handle = await (await open(options)).business('held')
    await take(url, 3)
    await nextSecond()
    await server.kill('SIGTERM')
    await server.restart()
    expect(Number(await take(url))).toSatisfy((next) => next > 33 && next < 100)
    await server.kill()
    execFileSync('chown', ['-R', String(process.getuid()), server.data])
    await server.restart()
    await take(url)
    // Time for the client to reconnect and make its checks, which must drop nothing.
    await sleep(1500)
    expect(await handle.take(500)).toEqual(range(1, 500))
    expect(events.filter((type) => ['drop', 'reserve-discarded'].includes(type))).toEqual([])
    expect((await list({ url })).map(({ halted }) => halted)).toEqual([false, false])
  })

  test('whose disk is rolled back repeats nothing, for fresh processes or for one with a higher mark', async () => {
    const server = await ownServer()
    const url = await userOf(await makeStore(`${server.url}/shop`, { ...DEFAULT, M: { numeric: true } }))
    const ids = await take(url, 400)
    await take(url, 600, 'M')
    await nextSecond()
    const snapshot = server.snapshot()
    ids.push(...(await take(url, 3000)))
    const handle = await (await open({ url, timeoutMs: 20_000 })).business('M')
    await server.rollBack(snapshot)
    expect(repeatsIn([...ids, ...(await take(url, 3000))])).toBe(0)
    const held = await handle.take(9000)
    expect(held[0]).toBe('601')
    expect(repeatsIn(held)).toBe(0)
  })

  test('that is restarted, and ten minutes later rolled back to before that, repeats nothing', async () => {
    const server = await ownServer()
    const url = await makeStore(`${server.url}/shop`, { SON: {} })
    const takeSome = async (count) => (await cli(`take SON --user 1 -n ${count}`, { url })).lines
    const ids = await takeSome(3)
    await nextSecond()
    const snapshot = server.snapshot()
    await server.kill('SIGTERM')
    await server.restart()
    ids.push(...(await takeSome(1000)))
    await server.rollBack(snapshot)
    await age(url, 600)
    ids.push(...(await takeSome(1000)))
    expect([ids.length, repeatsIn(ids)]).toEqual([2003, 0])
  })

  test('with a binary log that is not synced is refused, unless that was accepted', async () => {
    const server = await ownServer(['--server-id=1', '--log-bin=log', '--sync-binlog=1'])
    const url = await makeStore(`${server.url}/shop`)
    await query(url, 'SET GLOBAL sync_binlog = 0')
    for (const command of ['take N', 'init'])
      expect(await cli(command, { url })).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('sync_binlog=0'),
      })
    expect((await doctor({ url })).ok).toBe(false)
    await init({ url, allowUnsafeDurability: true })
    expect(await take(url)).toEqual(['1'])
    expect((await doctor({ url })).ok).toBe(true)
  })
})
