import { execFileSync, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { Agent, request } from 'node:http'
import { connect as dial } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { serve } from '../../src/index.js'
import { copyBusiness } from '../support/crowd.js'
import { failure } from '../support/failure.js'
import {
  cli,
  makeStore,
  newMysqlUrl,
  newSqliteUrl,
  nextOf,
  proxyTo,
  query,
  range,
  repeatsIn,
  service,
  tempFolder,
  withMysql,
} from '../support/fixtures.js'
import { program, ROOT } from '../support/processes.js'
import * as staged from '../support/staged.js'
import { findTool } from '../support/tools.js'

async function get(run, path, { body, ...options } = {}) {
  const [response] = await once(
    request(run.url + path, { agent: false, signal: AbortSignal.timeout(5000), ...options }).end(body),
    'response',
  )
  return { status: response.statusCode, headers: response.headers, body: await text(response) }
}

const json = async (run, path) => JSON.parse((await get(run, path)).body)
const workersOf = (run) =>
  execFileSync('pgrep', ['-P', String(run.child.pid)], { encoding: 'utf8' })
    .split('\n')
    .filter(Boolean)
    .map(Number)

function socketTo(run) {
  const socket = dial(new URL(run.url).port, '127.0.0.1')
    .setEncoding('utf8')
    .on('error', () => {})
  onTestFinished(() => socket.destroy())
  return socket
}

test('workers share a port and a reserve, sum their reports, are replaced, and all stop cleanly', async () => {
  const url = await makeStore(newSqliteUrl())
  const reserve = join(tempFolder(), 'r.db')
  const run = await service(['--db', url, '--workers', '2', '--reserve', reserve, '--business', 'N'])
  const ids = []
  const ask = async () => ids.push(...(await json(run, '/v1/ids/N?n=3')).ids)
  for (const _ of range(1, 20)) await ask()
  const status = await json(run, '/v1/status')
  expect(status).toMatchObject({ workers: 2, responses: { 200: 20 }, businesses: [{ issued: 60 }] })
  expect(status.businesses[0].reserved).toBeLessThanOrEqual(1000)

  for (const pid of workersOf(run)) process.kill(pid, 'SIGKILL')
  await expect.poll(() => json(run, '/v1/status').catch(() => ({}))).toMatchObject({ workers: 2 })
  for (const _ of range(1, 4)) await ask()
  expect((await get(run, '/metrics')).body).toContain('idgen_ids_issued_total{business="N"} 72\n')
  const workers = workersOf(run)
  const {
    businesses: [{ buffered }],
  } = await json(run, '/v1/status')
  const stock = async () =>
    Number((await query(`sqlite:${reserve}`, 'SELECT SUM(count) AS n FROM segment'))[0].n)
  const before = await stock()
  expect(await run.stop()).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/worker-died.*stopped cleanly\n$/s),
  })
  expect(repeatsIn(ids)).toBe(0)
  expect((await stock()) - before).toEqual(buffered)
  for (const pid of workers) expect(() => process.kill(pid, 0)).toThrow('ESRCH')
})

test('a frozen worker does not keep the supervisor from stopping', { tags: 'full' }, async () => {
  const run = await service(['--db', await makeStore(newSqliteUrl()), '--workers', '2'])
  process.kill(workersOf(run)[0], 'SIGSTOP')
  expect(await run.stop()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/with a worker that failed\n$/),
  })
})

test('workers drain even where a signal would kill them', async () => {
  const env = { NODE_OPTIONS: `--require ${program('signals-kill.cjs')}` }
  const run = await service(['--db', await makeStore(newSqliteUrl()), '--workers', '2', '--drain', '1'], {
    env,
  })
  const stopped = run.stop()
  await expect.poll(async () => (await get(run, '/readyz')).status).toBe(503)
  expect(await stopped).toMatchObject({ code: 0, stderr: expect.stringMatching(/stopped cleanly\n$/) })
})

test('no connection is lost to a worker that is frozen and then killed', async () => {
  const run = await service(['--db', await makeStore(newSqliteUrl()), '--workers', '2'])
  const [victim] = workersOf(run)
  process.kill(victim, 'SIGSTOP')
  const requests = range(1, 8).map(() => get(run, '/v1/ids/N'))
  await Promise.any(requests)
  process.kill(victim, 'SIGKILL')
  for (const { status } of await Promise.all(requests)) expect(status).toBe(200)
})

test('workers that cannot start say why once, with the exit code of that', async () => {
  const { code, stderr } = await cli('serve --port 0 --workers 3 --business nope', {
    url: await makeStore(newSqliteUrl()),
  })
  expect(code).toBe(2)
  expect(stderr.match(/No business named nope/g)).toHaveLength(1)
})

test.each(['1', '2'])(
  'with %s workers, a stop under load loses no request, and does not wait for the silent',
  async (workers) => {
    const run = await service([
      '--db',
      await makeStore(newSqliteUrl(), { N: { numeric: true } }),
      '--workers',
      workers,
    ])
    const [mute, halfWay, late] = [socketTo(run), socketTo(run), socketTo(run)]
    halfWay.write('GET /v1/ids/N HTTP/1.1\r\nHo')
    const outcomes = []
    const load = range(1, 16).map(async () => {
      const agent = new Agent({ keepAlive: true, maxSockets: 1 })
      for (let isOpen = true; isOpen;) {
        const { status, headers } = await get(run, '/v1/ids/N', { agent }).catch((error) => ({
          status: error.code,
        }))
        outcomes.push(status)
        isOpen = headers?.connection === 'keep-alive' || (status === 200 && !headers.connection)
      }
    })
    await expect.poll(() => outcomes.length).toBeGreaterThan(300)
    const stopped = run.stop()
    await expect.poll(() => run.stderr, { interval: 5 }).toContain('stopping')
    // A request that was on its way when the stop began.
    await sleep(100)
    late.write('GET /v1/ids/N HTTP/1.1\r\nHost: localhost\r\n\r\n')
    expect(await text(late)).toMatch(/^HTTP\/1.1 200/)
    await Promise.all(load)
    // The limit for a connection that is owed an answer is 10 s.
    expect(await Promise.race([stopped, sleep(8000)])).toMatchObject({ code: 0 })
    expect(new Set(outcomes)).toEqual(new Set([200]))
    expect(await text(mute)).toBe('')
  },
)

test('--drain goes on serving while /readyz fails', async () => {
  const run = await service(['--db', await makeStore(newSqliteUrl()), '--drain', '2'])
  const stopped = run.stop()
  await expect.poll(async () => (await get(run, '/readyz')).status).toBe(503)
  expect((await json(run, '/v1/ids/N')).ids).toEqual(['1'])
  expect((await get(run, '/healthz')).status).toBe(200)
  expect((await stopped).code).toBe(0)
})

test('what it does not understand is a 400 that names it, and uses up nothing', async () => {
  const url = await makeStore(newSqliteUrl())
  const run = await service(['--db', url])
  const cases = [
    ['/v1/ids/N?count=3', /no parameter .*count.*takes user, n/],
    ['/v1/ids/N?n=2&%4E=3', /no parameter .*N/],
    ['/v1/ids/N?n', /n must be/],
    ['/v1/ids/N', /no body, but got .*n.*3/, '{"n":3}'],
    ['/v1/ids/N', /no body/, 'x'.repeat(200_000)],
    ['/v1/segments/N?n=5&max=3', /not both/, ''],
    ['/v1/segments/N?mark=7', /MEMBER:NUMBER/, ''],
    ['/v1/segments/N?min=2000000&bulk=1', /min must be/, ''],
    ['/v1/segments/N?needed=-1', /needed must be/, ''],
    ['/v1/segments/N?retry=no', /retry must be/, ''],
    ['/v1/status?verbose=1', /no parameter .*verbose/],
    ['/v1/businesses/N?user=1', /no parameter .*user/],
    ['/api/segment/get/N?n=3', /no parameter .*n/],
  ]
  for (const [path, cause, body] of cases) {
    const answer = await get(
      run,
      path,
      body === undefined ? {} : { method: 'POST', body, headers: { connection: 'keep-alive' } },
    )
    expect(answer, path).toMatchObject({ status: 400, body: expect.stringMatching(cause) })
  }
  expect(await nextOf(url)).toBe('1')
  for (const [path, body] of [
    ['/v1/ids/N?&n=1&', '{}'],
    ['/v1/ids/N?n=%31', ''],
    ['/api/segment/get/N?_=1', 'x'],
  ])
    expect((await get(run, path, { method: 'POST', body })).status, path).toBe(200)
})

test('the metrics token opens the metrics and the status, and nothing else', async () => {
  const url = await makeStore(newSqliteUrl())
  const run = await service(['--db', url], { env: { IDGEN_TOKEN: 'all', IDGEN_METRICS_TOKEN: 'look' } })
  const paths = ['/metrics', '/v1/status', '/v1/ids/N', '/api/segment/get/N', '/v1/businesses/N', '/v1/store']
  const statuses = (token) =>
    Promise.all(
      paths.map(
        async (path) => (await get(run, path, { headers: { authorization: `Bearer ${token}` } })).status,
      ),
    )
  expect(await statuses('look')).toEqual([200, 200, 401, 401, 401, 401])
  expect(await statuses('all')).toEqual(Array(6).fill(200))
  expect(
    await cli('serve --port 0', { url, env: { IDGEN_TOKEN: 'x', IDGEN_METRICS_TOKEN: 'x' } }),
  ).toMatchObject(failure(2, 'metrics token is the same as the token'))
})

test('the metrics tell of responses, years left and a broken reserve', async () => {
  const url = await makeStore(newSqliteUrl(), { N: { numeric: true, step: 1000, max: 366_250 } })
  await cli('take N -n 1000', { url })
  await query(url, staged.useMeasuredFor(staged.DAY))
  const junk = join(tempFolder(), 'junk')
  writeFileSync(junk, 'junk'.repeat(2000))
  const run = await service(['--db', url, '--reserve', junk])
  for (const path of ['/v1/businesses/N', '/v1/ids/N?n=0', '/v1/ids/nope', '/v1/ids/nope'])
    await get(run, path)
  await expect
    .poll(async () => (await get(run, '/metrics')).body)
    .toMatch(/^idgen_years_left\{business="N"\} 1\.0/m)
  const { body } = await get(run, '/metrics')
  for (const line of ['reserve_up 0', 'responses_total{status="400"} 1', 'responses_total{status="404"} 2'])
    expect(body).toContain(`\nidgen_${line}\n`)
})

test.skipIf(!findTool('promtool') && !process.env.CI)(
  "the docs' alert rules pass promtool, and name real metrics",
  async () => {
    const rules = /```yaml\n(groups:.*?)```/s.exec(
      readFileSync(join(ROOT, 'docs/guides/deploying.md'), 'utf8'),
    )[1]
    const file = join(tempFolder(), 'rules.yaml')
    writeFileSync(file, rules)
    expect(spawnSync('promtool', ['check', 'rules', file], { encoding: 'utf8' })).toMatchObject({ status: 0 })
    const { body } = await get(
      await service(['--db', await makeStore(newSqliteUrl()), '--reserve', 'r.db']),
      '/metrics',
    )
    for (const name of rules.match(/idgen_\w+/g)) expect(body).toContain(`# TYPE ${name} `)
  },
)

test('the connection after the 8,192nd is turned away, until one goes', async () => {
  const run = await service(['--db', await makeStore(newSqliteUrl())])
  const sockets = []
  onTestFinished(() => sockets.forEach((socket) => socket.destroy()))
  const openOne = async () => {
    const socket = dial(new URL(run.url).port, '127.0.0.1')
    sockets.push(socket)
    socket.write('GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n')
    await once(socket, 'data')
  }
  for (const _ of range(1, 32)) await Promise.all(range(1, 256).map(openOne))
  await expect(get(run, '/healthz')).rejects.toMatchObject({
    code: expect.stringMatching(/ECONNRESET|EPIPE/),
  })
  sockets.pop().destroy()
  await expect.poll(() => get(run, '/healthz').catch(() => ({}))).toMatchObject({ status: 200 })
})

withMysql('on MySQL', () => {
  test.each([
    ['GET /v1/ids/N', /"ids":\["1"\]/],
    ['GET /api/segment/get/N', /\r\n1$/],
    ['POST /v1/segments/N', /"first":"1"/],
  ])('a client that half-closes after %s is answered, though it waits for a claim', async (line, answer) => {
    const socket = socketTo(await service(['--db', await makeStore(newMysqlUrl())]))
    socket.end(`${line} HTTP/1.1\r\nHost: localhost\r\n\r\n`)
    expect(await text(socket)).toMatch(answer)
  })

  test(
    '4,096 requests may wait for one business and 16,384 in all, and the probes still answer',
    { tags: 'full' },
    async () => {
      const names = ['A', 'B', 'C', 'D', 'E']
      const url = await makeStore(
        newMysqlUrl(),
        Object.fromEntries(names.map((name) => [name, { numeric: true }])),
      )
      const proxy = await proxyTo(url)
      const run = await serve({ url: proxy.front(url), port: 0, timeoutMs: 60_000 })
      for (const name of names) await get(run, `/v1/businesses/${name}`)
      proxy.cut('freeze')
      const sockets = []
      onTestFinished(() => (sockets.forEach((socket) => socket.destroy()), run.close()))
      const crowd = async (name) => {
        sockets.push(socketTo(run))
        sockets.at(-1).write(`GET /v1/ids/${name} HTTP/1.1\r\nHost: localhost\r\n\r\n`.repeat(4096))
        await expect
          .poll(
            async () =>
              (await json(run, '/v1/status')).businesses.find(({ business }) => business === name).waits,
          )
          .toBe(4096)
      }
      await crowd('A')
      expect(await get(run, '/v1/ids/A')).toMatchObject({
        status: 503,
        body: expect.stringContaining('4096 callers are waiting'),
      })
      for (const name of ['B', 'C', 'D']) await crowd(name)
      expect(await get(run, '/v1/ids/E')).toMatchObject({
        status: 503,
        body: expect.stringContaining('Too many requests'),
      })
      expect((await get(run, '/healthz')).status).toBe(200)
    },
  )

  test(
    'it starts with 1,000 businesses, checks them all in one query, and sees a halt',
    { tags: 'full' },
    async () => {
      const url = await makeStore(newMysqlUrl(), { M00000: {} })
      const names = await copyBusiness(url, 1000)
      const proxy = await proxyTo(url)
      const run = await service(['--db', proxy.front(url), '--business', names.join()])
      proxy.requests = 0
      await query(url, staged.haltedAt(9_999_999, 'M00700'))
      await expect.poll(() => run.stderr).toContain('M00700 is halted')
      const { businesses } = await json(run, '/v1/status')
      expect(businesses.filter(({ buffered }) => buffered > 0)).toHaveLength(999)
      expect(proxy.requests).toBeLessThan(15)
    },
  )

  test('a restore is logged once, however many businesses it halts', async () => {
    const url = await makeStore(newMysqlUrl(), { A: {}, B: {}, C: {} })
    const run = await service(['--db', url, '--business', 'A,B,C'])
    await query(url, staged.loadedFromDump())
    await expect
      .poll(async () => (await json(run, '/v1/status')).businesses.map(({ state }) => state))
      .toEqual(['halted', 'halted', 'halted'])
    await run.stop()
    expect(run.stderr.match(/Z halted/g)).toHaveLength(1)
  })
})
