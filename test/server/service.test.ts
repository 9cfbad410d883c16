import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { request } from 'node:http'
import { connect as dial } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { advance, register } from '../../src/index.js'
import { failure } from '../support/failure.js'
import {
  cli,
  code,
  makeStore,
  newMysqlUrl,
  newSqliteUrl,
  nextOf,
  open,
  proxyTo,
  query,
  range,
  repeatsIn,
  service,
  tempFolder,
  withMysql,
} from '../support/fixtures.js'
import * as staged from '../support/staged.js'
import { findTool } from '../support/tools.js'

const BUSINESSES = { SON: {}, N: { numeric: true, step: 10, maxStep: 1000, max: 1_000_000 } }

async function setUp(args = [], options = {}, store = newSqliteUrl()) {
  const url = await makeStore(store, BUSINESSES)
  const run = await service(['--db', url, ...args], options)
  return { url, run, call: caller(run) }
}

/** node:http rather than fetch, which would not let a test set Host. */
function caller(run) {
  return async (path, options) => {
    const [response] = await once(request(run.url + path, options).end(), 'response')
    const body = await text(response)
    const json =
      response.headers['content-type'] === 'application/json' && body ? JSON.parse(body) : undefined
    return { status: response.statusCode, headers: response.headers, body, json }
  }
}

test('serves the routes, never cacheably, and HEAD consumes nothing', async () => {
  const { call, url } = await setUp()
  expect(await call('/v1/ids/N', { method: 'HEAD' })).toMatchObject({
    status: 200,
    headers: { 'cache-control': 'no-store' },
  })
  expect(await nextOf(url)).toBe('1')
  expect(await call('/v1/ids/n')).toMatchObject({
    json: { business: 'N', ids: ['1'] },
    headers: { 'cache-control': 'no-store' },
  })
  expect((await call('/v1/ids/N?n=25', { method: 'POST' })).json.ids).toEqual(range(2, 26))
  expect((await call('/v1/ids/N?n=2', { headers: { accept: 'text/plain' } })).body).toBe('27\n28\n')
  expect(
    (await call('/v1/ids/N', { headers: { accept: 'application/json, text/plain, */*' } })).json.ids,
  ).toEqual(['29'])
  expect((await call('/api/segment/get/N')).body).toBe('30')
  expect((await call('/v1/ids/SON?user=18446744073709551617&n=100000')).json.ids.at(-1)).toMatch(
    /^SON\d{8}000001000001617$/,
  )
  expect((await call('/v1/segments/N?n=500', { method: 'POST' })).json).toMatchObject({
    count: 500,
    stride: 1,
    first: expect.any(String),
    definition: { format: '{seq}' },
  })
  await register({ url, business: 'late', numeric: true })
  expect((await call('/v1/ids/late')).json.ids).toEqual(['1'])
  expect((await call('/v1/status')).json).toMatchObject({
    database: 'up',
    businesses: expect.arrayContaining([expect.objectContaining({ business: 'N', issued: 30 })]),
  })
})

test('refuses clearly, and a refused request uses up nothing', async () => {
  const { call, url } = await setUp()
  await register({ url, business: 'tiny', numeric: true, max: 5 })
  const cases = [
    ['/v1/ids/SON', 400],
    ['/v1/ids/SON?user=1&user=2', 400],
    ['/v1/ids/N?n=0', 400],
    ['/v1/ids/N?n=100001', 400],
    ['/v1/ids/%0A%ff', 400],
    ['/v1/segments/N?n=1001', 400, 'POST'],
    ['/v1/ids/nope', 404],
    ['/nope', 404],
    ['/v1/segments/N', 405],
    ['/v1/ids/N', 405, 'DELETE'],
    ['/v1/ids/tiny?n=6', 409],
  ]
  for (const [path, status, method] of cases) {
    expect(await call(path, { method }), path).toMatchObject({
      status,
      json: { error: { code: expect.any(String), message: expect.any(String) } },
    })
  }
  expect(await nextOf(url)).toBe('1')
  expect(await nextOf(url, 'SON')).toBe('1')
  expect((await call('/v1/ids/tiny?n=5')).json.ids).toEqual(range(1, 5))
})

test('without a token it stays on loopback, and turns web pages away', async () => {
  const { call, url } = await setUp()
  expect(await cli('serve --host 0.0.0.0 --port 0', { url })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('IDGEN_TOKEN'),
  })
  const fromPages = [
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
    { host: 'rebound.example' },
    { host: '127.0.0.1.example' },
  ]
  for (const headers of fromPages) expect((await call('/v1/ids/N', { headers })).status).toBe(403)
  for (const headers of fromPages) expect((await call('/v1/status', { headers })).status).toBe(403)
  const own = { 'sec-fetch-site': 'same-origin' }
  expect((await call('/v1/status', { headers: own })).status).toBe(200)
  expect((await call('/v1/status', { headers: { ...own, host: 'rebound.example' } })).status).toBe(403)
  expect((await call('/v1/ids/N', { headers: own })).status).toBe(403)
  expect((await call('/v1/ids/N', { headers: { 'sec-fetch-site': 'none' } })).json.ids).toEqual(['1'])
})

test('with a token, everything but the health routes needs it', async () => {
  const env = { IDGEN_TOKEN: 's3cret' }
  const { call, run } = await setUp([], { env })
  const paths = ['/healthz', '/readyz', '/metrics', '/v1/status', '/v1/ids/N', '/api/segment/get/N', '/nope']
  const statuses = (headers) => Promise.all(paths.map(async (path) => (await call(path, { headers })).status))
  expect(await statuses({ authorization: 'Bearer s3creT' })).toEqual([200, 200, 401, 401, 401, 401, 401])
  expect(await statuses({ authorization: 'bearer s3cret' })).toEqual([200, 200, 200, 200, 200, 200, 404])
  expect(await cli('take N', { url: run.url })).toMatchObject(failure(2, 'needs its token'))
  expect((await cli('take N', { url: run.url, env })).code).toBe(0)
  expect(run.stderr).not.toContain('s3cret')
})

test('accepts each of several tokens, of which a client sends the first', async () => {
  const [old, fresh, wrong] = ['o', 'f', 'w'].map((letter) => letter.repeat(16))
  const { call, run, url } = await setUp([], { env: { IDGEN_TOKEN: ` ${old}  ${fresh}\r\n` } })
  const statusWith = async (token) =>
    (await call('/v1/ids/N', { headers: { authorization: `Bearer ${token}` } })).status
  expect(await Promise.all([old, fresh, wrong, `${old} ${fresh}`].map(statusWith))).toEqual([
    200, 200, 401, 401,
  ])
  expect((await cli('take N', { url: run.url, env: { IDGEN_TOKEN: `${fresh} ${wrong}` } })).code).toBe(0)
  expect(await cli('take N', { url: run.url, env: { IDGEN_TOKEN: `${wrong} ${fresh}` } })).toMatchObject(
    failure(2, 'needs its token'),
  )
  const refusalOf = async (env) => (await cli('serve --port 0', { url, env })).stderr
  expect(await refusalOf({ IDGEN_TOKEN: `Bearer ${old}` })).toContain('A space separates one token')
  expect(
    await refusalOf({ IDGEN_TOKEN: `${old} ${fresh}`, IDGEN_METRICS_TOKEN: `${wrong} ${fresh}` }),
  ).toContain('open everything')
})

test('notices an advance and a rewind while its buffers are full, and logs events only', async () => {
  const { call, url, run } = await setUp(['--business', 'N'])
  await advance({ url, business: 'N', to: 500 })
  await expect.poll(() => nextOf(url)).toBe('510')
  expect((await call('/api/segment/get/N')).body).toBe('500')
  await query(url, staged.counterAt(3, 'N'))
  await expect.poll(() => run.stderr).toContain('N is halted')
  expect(await call('/v1/ids/N')).toMatchObject({ status: 409, json: { error: code('HALTED') } })
  expect(run.stderr.match(/Z \S+/g).sort()).toEqual(['Z drop', 'Z drop', 'Z halted', 'Z listening'])
})

test.skipIf(!findTool('promtool') && !process.env.CI)('its metrics pass promtool', async () => {
  const { call } = await setUp(['--reserve', join(tempFolder(), 'r.db')])
  await call('/v1/ids/N?n=3')
  await expect
    .poll(async () => (await call('/metrics')).body)
    .toContain('idgen_remaining_numbers{business="N"}')
  const { body } = await call('/metrics')
  for (const line of [
    'ids_issued_total{business="N"} 3',
    'buffer_numbers{business="N"} 7',
    'reserve_numbers{business="N"} 990',
    'database_up 1',
    'claim_duration_seconds_count 1',
  ]) {
    expect(body).toContain(`\nidgen_${line}\n`)
  }
  expect(spawnSync('promtool', ['check', 'metrics'], { input: body, encoding: 'utf8' })).toMatchObject({
    status: 0,
    stderr: '',
  })
})

test('SIGTERM lets a slow reader finish, and saves the buffers', async () => {
  const reserve = join(tempFolder(), 'r.db')
  const { run, url, call } = await setUp(['--reserve', reserve])
  await register({ url, business: 'W', format: `{biz}${'-'.repeat(90)}{seq:9}` })
  await call('/v1/ids/N?n=3')
  const [response] = await once(request(`${run.url}/v1/ids/W?n=100000`).end(), 'response')
  const stopped = run.stop()
  const isListening = () =>
    fetch(`${run.url}/healthz`).then(
      () => true,
      () => false,
    )
  await expect.poll(isListening).toBe(false)
  expect(JSON.parse(await text(response)).ids).toHaveLength(100_000)
  expect((await stopped).code).toBe(0)
  expect((await cli(`take N --reserve ${reserve}`, { url })).lines).toEqual(['4'])
})

test('a client that never reads is cut off from further IDs, and frees its share when it goes', async () => {
  const { run, call } = await setUp()
  const socket = dial(new URL(run.url).port, '127.0.0.1').pause()
  onTestFinished(() => socket.destroy())
  socket.write('GET /v1/ids/SON?user=1&n=100000 HTTP/1.1\r\nHost: localhost\r\n\r\n'.repeat(200))
  const issued = async () => (await call('/v1/status')).json.businesses[0]?.issued
  await expect.poll(issued).toBeGreaterThan(500_000)
  // Time in which a service with no limit would issue millions more.
  await sleep(300)
  expect(await issued()).toBeLessThan(1_500_000)
  expect((await call('/v1/ids/SON?user=1&n=100000')).status).toBe(200)
})

test('drops a client that never finishes its headers, and keeps an idle one', { tags: 'full' }, async () => {
  const { run } = await setUp()
  const [slow, idle] = [0, 1].map(() => dial(new URL(run.url).port, '127.0.0.1').setEncoding('utf8'))
  onTestFinished(() => idle.destroy())
  const ask = async () => {
    idle.write('GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n')
    return (await once(idle, 'data'))[0]
  }
  await ask()
  slow.write('GET /v1/ids/N HTTP/1.1\r\nHost: local')
  expect(await text(slow)).toMatch(/^HTTP\/1.1 408/)
  // The idle one began earlier, so by the next sweep it would have been dropped too.
  await sleep(1100)
  expect(await ask()).toMatch(/^HTTP\/1.1 200/)
})

test('its clients run their own buffers, fail over, and refuse a reserve or a second store', async () => {
  const { run: first, url } = await setUp()
  const [second, { run: stranger }] = [await service(['--db', url]), await setUp()]
  const both = [first.url, second.url]
  expect((await cli('take N -n 25', { url: both })).lines).toEqual(range(1, 25))
  expect(await nextOf(url)).toBe('26')
  expect(await cli('take N --reserve r.db', { url: both })).toMatchObject(failure(2, 'cannot keep a reserve'))
  await expect(open({ url: [first.url, stranger.url] })).rejects.toMatchObject(code('WRONG_STORE'))
  const handle = await (await open({ url: both })).business('N')
  first.child.kill('SIGSTOP')
  const ids = await handle.take(3000)
  await first.stop('SIGKILL')
  ids.push(...(await handle.take(3000)))
  expect(repeatsIn(ids)).toBe(0)
})

test("a client's mark halts a rewound business that a restarted service knows nothing of", async () => {
  const { run, url } = await setUp()
  const handle = await (await open({ url: run.url })).business('N')
  await run.stop()
  await query(url, staged.counterAt(0))
  await service(['--db', url, '--port', new URL(run.url).port])
  await expect(handle.take(11)).rejects.toMatchObject(code('HALTED'))
})

withMysql('on MySQL', () => {
  test('a flood of unknown names costs the database little, and leaves no metrics', async () => {
    const direct = await makeStore(newMysqlUrl())
    const proxy = await proxyTo(direct)
    const call = caller(await service(['--db', proxy.front(direct)]))
    proxy.requests = 0
    const answers = await Promise.all(range(1, 600).map((n) => call(`/v1/ids/x${n}`)))
    expect(new Set(answers.map((answer) => answer.status))).toEqual(new Set([404]))
    expect(proxy.requests).toBeLessThan(60)
    expect((await call('/metrics')).body).not.toContain('business=')
  })

  test.each([[[]], [['--reserve', 'r.db']]])(
    'with nothing in stock, an outage is 503 and not ready (%j)',
    async (args) => {
      const direct = await makeStore(newMysqlUrl())
      const proxy = await proxyTo(direct)
      const call = caller(await service(['--db', proxy.front(direct), ...args]))
      proxy.cut('drop')
      await expect.poll(async () => (await call('/readyz')).status).toBe(503)
      expect(await call('/v1/ids/N')).toMatchObject({ status: 503, headers: { 'retry-after': '1' } })
      proxy.cut('pass')
      await expect.poll(async () => (await call('/readyz')).status).toBe(200)
      expect((await call('/v1/ids/N')).status).toBe(200)
    },
  )
})
