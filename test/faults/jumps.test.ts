import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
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
import { nextSecond } from '../support/next-second.js'

const DEFAULT = { N: { numeric: true } }
const DAY = 86_400

/** Makes the rows look last written under an earlier start of this server, or under another server. */
async function changeLife(url, part) {
  const [{ lives }] = await query(url, 'SELECT lives FROM idgen_sequence')
  await query(
    url,
    `UPDATE idgen_sequence SET lives = '${lives
      .split(':')
      .with(part === 'server' ? 0 : 1, '1')
      .join(':')}'`,
  )
}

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
  }
  return { ...steady, ...busiest, ...rest, ...changes }
}

test('in the reference case a restart costs a fifth of a day, and a failover two days', () => {
  const days = (life) => Number(dueJump(rowWith({ life })).count) / 5_000_000
  expect(['a:2:1', 'a:1:2', 'a:2:2', 'b:1:1'].map(days)).toEqual([0.2, 0.2, 0.4, 2])
})

test('a burst is no rate, but a steady rate counts for all the time since the last claim', () => {
  const burst = {
    claimed: 3n,
    busiest: 3,
    olderAt: DAY,
    newerAt: DAY,
    minuteAt: DAY,
  }
  expect([1, 3600].map((seconds) => dueJump(rowWith({ ...burst, readAt: DAY + seconds })).count)).toEqual([
    33n,
    60n,
  ])
  expect(dueJump(rowWith({ readAt: 111 * DAY })).count).toBe(10n * (50_000n + 100n * 5_000_000n))
})

onEachStore((newUrl) => {
  test('a jump is made once however many race, and is told of', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true, step: 10, maxStep: 10 } })
    await take(url, 5)
    await changeLife(url, 'server')
    expect((await doctor({ url })).findings.find(({ check }) => check === 'jumps').detail).toContain(
      '1 of the businesses will jump',
    )
    const runs = await Promise.all(range(1, 8).map(() => cli('take N', { url })))
    expect(runs.flatMap(({ lines }) => lines).sort()).toEqual(range(1006, 1013))
    expect(runs.map(({ stderr }) => stderr).join('')).toMatch(
      /^warning: N skipped 1000 numbers, as it is on another server.*\n$/,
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
    const age = (seconds) =>
      query(
        url,
        `UPDATE idgen_sequence SET minute_at = minute_at - ${seconds}, older_at = older_at - ${seconds}, newer_at = newer_at - ${seconds}`,
      )
    const jump = async () => {
      await changeLife(url, 'start')
      const before = await nextOf(url)
      return (await take(url))[0] - before
    }
    for (const count of [1000, 10]) await take(url, count).then(() => age(DAY))
    await advance({ url, business: 'N', by: 1e9 })
    await take(url)
    const jumps = [await jump(), await jump()]
    for (const _ of range(1, 3)) await age(8 * DAY).then(() => take(url))
    jumps.push(await jump())
    expect(jumps.map((size) => Math.round(size / 100))).toEqual([100, 100, 0])
  })

  test('a move does not cancel one that was due', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true }, M: { numeric: true } })
    await take(url, 100)
    await changeLife(url, 'start')
    await query(url, 'UPDATE idgen_sequence SET minute_at = minute_at - 5')
    await take(url, 1, 'M')
    await query(url, 'UPDATE idgen_sequence SET canary = 5')
    await cli('resume --moved', { url })
    expect(Number(await take(url))).toBeGreaterThan(1100)
    expect(await take(url, 1, 'M')).toEqual(['2'])
  })

  test('advance does not skip one that is due, and capacity counts those that recur', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true, step: 10 } })
    await take(url)
    await changeLife(url, 'server')
    expect(await advance({ url, business: 'N', by: 5 })).toMatchObject({ next: '1002' })
    await query(url, `UPDATE idgen_sequence SET older_at = older_at - ${2 * DAY}`)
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
  }, 240_000)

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
  }, 240_000)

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
