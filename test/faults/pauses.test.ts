// Real processes, stopped by SIGSTOP while their wall clock is moved on by a minute.
import { once } from 'node:events'
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { advance } from '../../src/index.js'
import {
  makeStore,
  newGate,
  newMysqlUrl,
  nextOf,
  proxyTo,
  service,
  take,
  tempFolder,
  withMysql,
  cli,
} from '../support/fixtures.js'
import { BIN, program, start } from '../support/processes.js'
import { writesRow } from '../support/proxy.js'

const BUSINESSES = { N: { numeric: true, step: 1000, maxStep: 1000 } }

/** The environment for a process, and a function that freezes it for a minute, during which `meanwhile` runs. */
function freezer() {
  const file = join(tempFolder(), 'ahead')
  writeFileSync(file, '0')
  const freeze = async (child, meanwhile) => {
    child.kill('SIGSTOP')
    await meanwhile?.()
    writeFileSync(`${file}.new`, String(Number(readFileSync(file, 'utf8')) + 60_000))
    renameSync(`${file}.new`, file)
    child.kill('SIGCONT')
  }
  return { env: { CLOCK_FILE: file, NODE_OPTIONS: `--require "${program('shifted-clock.cjs')}"` }, freeze }
}

function startFunction(options, env) {
  const args = [program('on-request.js'), JSON.stringify(options)]
  const { child, done } = start(process.execPath, args, {
    env,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  })
  onTestFinished(() => child.kill('SIGKILL'))
  const next = async () => {
    child.send('next')
    const [id] = await once(child, 'message')
    // The turn that handed out the ID has to end, or the freeze would strike within it.
    await sleep(20)
    return Number(id)
  }
  return { child, next, close: () => (child.send('close'), done) }
}

async function startService(url, env) {
  const run = await service(['--db', url], { env })
  const get = (route) => fetch(`${run.url}/${route}`, { method: 'POST', headers: { accept: 'text/plain' } })
  return { ...run, get, textOf: async (route) => (await get(route)).text() }
}

withMysql('a process that is frozen between calls', () => {
  const CALLERS = {
    'the library': (url, env) => startFunction({ url }, env),
    'the library with a reserve': (url, env) =>
      startFunction({ url, reserve: join(tempFolder(), 'r.db') }, env),
    'a client of the service': async (url, env) => startFunction({ url: (await startService(url)).url }, env),
    ...Object.fromEntries(
      ['v1/ids/N', 'v1/ids/N?n=2', 'api/segment/get/N'].map((route) => [
        `the service at ${route}`,
        async (url, env) => {
          const { child, textOf } = await startService(url, env)
          return { child, next: async () => parseInt(await textOf(route)) }
        },
      ]),
    ),
  }

  test.each(Object.keys(CALLERS))('serves nothing below the floor of an advance: %s', async (name) => {
    const url = await makeStore(newMysqlUrl(), BUSINESSES)
    const { env, freeze } = freezer()
    const { child, next } = await CALLERS[name](url, env)
    expect(await next()).toBe(1)
    await freeze(child, () => advance({ url, business: 'N', to: 5_000_000 }))
    expect(await next()).toBeGreaterThanOrEqual(5_000_000)
  })

  test('claims only what it hands out', async () => {
    const url = await makeStore(newMysqlUrl(), BUSINESSES)
    const { env, freeze } = freezer()
    const { child, next } = startFunction({ url }, env)
    await next()
    for (let call = 1; call <= 20; call++) {
      await freeze(child)
      expect(await next()).toBe(1000 + call)
    }
    expect(String(await nextOf(url))).toBe('1021')
  })
})

// Node cannot fork its memory. But all that two clones have in common is what the process held, or had asked for,
// before the snapshot. So they share no ID if none of that is handed out after it.
withMysql('a process that may be a clone', () => {
  /** Holds back the reply to the next claim, and resolves once the database has given it. */
  function holdNextClaim(proxy) {
    const [replied, released] = [newGate(), newGate()]
    proxy.onRequest = (request) => {
      if (!writesRow(request)) return
      proxy.onRequest = undefined
      proxy.holdsReply = () => (replied.open(), released.opened)
    }
    return { replied: replied.opened, release: released.open }
  }

  test('hands out neither what it held, nor a claim that was on its way', async () => {
    const direct = await makeStore(newMysqlUrl(), { N: { numeric: true, step: 10, maxStep: 10 } })
    const proxy = await proxyTo(direct)
    const { env, freeze } = freezer()
    const { child, next } = startFunction({ url: proxy.front(direct) }, env)
    await next()
    const prefetch = holdNextClaim(proxy)
    for (let taken = 1; taken < 8; taken++) await next()
    await prefetch.replied
    await freeze(child, prefetch.release)
    expect(await next()).toBe(21)
  })

  test('gives no client a segment that was on its way', async () => {
    const direct = await makeStore(newMysqlUrl(), BUSINESSES)
    const proxy = await proxyTo(direct)
    const { env, freeze } = freezer()
    const { child, get } = await startService(proxy.front(direct), env)
    await get('v1/segments/N')
    const claim = holdNextClaim(proxy)
    const response = get('v1/segments/N')
    await claim.replied
    await freeze(child, claim.release)
    expect(await (await response).json()).toMatchObject({ first: '2001' })
  })

  test('puts nothing that it held back in its reserve', async () => {
    const url = await makeStore(newMysqlUrl(), BUSINESSES)
    const reserve = join(tempFolder(), 'r.db')
    const { env, freeze } = freezer()
    const { child, next, close } = startFunction({ url, reserve }, env)
    expect(await next()).toBe(1)
    await freeze(child)
    await close()
    expect((await cli(`take N --reserve ${reserve}`, { url })).lines).toEqual(['1001'])
  })
})

withMysql('take', () => {
  test('skips nothing after a pause', async () => {
    const url = await makeStore(newMysqlUrl(), { N: { numeric: true, step: 1e6, maxStep: 1e6 } })
    const { env, freeze } = freezer()
    const { child, done } = start(process.execPath, [BIN, 'take', 'N', '-n', '500000', '--db', url], { env })
    await once(child.stdout, 'data')
    await freeze(child)
    expect((await done).lines.at(-1)).toBe('500000')
    expect(await take(url)).toEqual(['500001'])
  })
})
