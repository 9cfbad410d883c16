// A healthy Galera cluster, reached through the URLs of its nodes.
import { join } from 'node:path'
import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest'
import { advance, alter, apply, init, list, register, registerSql, retire } from '../../src/index.js'
import { dump, loadDump, sql } from '../support/db-server.js'
import { failure } from '../support/failure.js'
import {
  cli,
  code,
  lockRows,
  makeStore,
  newMysqlUrl,
  nextOf,
  open,
  proxyTo,
  range,
  service,
  take,
  tempFolder,
} from '../support/fixtures.js'
import { canStartGalera, GaleraCluster } from '../support/galera.js'
import { writesRow } from '../support/proxy.js'
import * as staged from '../support/staged.js'

const FIXED = { numeric: true, step: 10, maxStep: 10 }
const outcomeOf = (work) =>
  work.then(
    () => 'done',
    (error) => error.code ?? error.message,
  )

describe.runIf(inject('canStartServers') && canStartGalera())('a Galera cluster', () => {
  let cluster
  beforeAll(async () => {
    cluster = await GaleraCluster.start()
  }, 180_000)
  afterAll(() => cluster?.remove())

  async function newStore(businesses) {
    const urls = cluster.newUrls()
    await makeStore(urls.join(' '), businesses)
    await cluster.sync()
    return urls
  }

  test('a machine that has listed all of its nodes remembers its numbers at each of them', async () => {
    const urls = await newStore({ N: FIXED })
    const env = { IDGEN_STATE_DIR: tempFolder() }
    await cli('take N -n 50', { url: urls, env })
    await sql(urls[0], staged.counterAt(0))
    await cluster.sync()
    expect((await cli('take N', { url: urls[2], env })).lines).toEqual(['1051'])
  })

  test('its nodes, listed in one variable, work in every command from init on', async () => {
    const cwd = tempFolder()
    const env = { IDGEN_DATABASE_URL: cluster.newUrls().join(' ') }
    const run = async (command, expected = { code: 0 }) => {
      const result = await cli(command, { cwd, env })
      expect(result, `${command}: ${result.stderr}`).toMatchObject(expected)
      return result.lines
    }
    await run('migrate status', failure(1, 'Migrations are pending'))
    for (const command of ['init', 'init', 'migrate status', 'register N --numeric']) await run(command)
    expect(await run('take N -n 3')).toEqual(range(1, 3))
    for (const command of ['alter N --step 10', 'advance N --to 100', 'retire N', 'retire N --undo'])
      await run(command)
    expect(await run('take N --reserve r.db')).toEqual(['100'])
    for (const command of [
      'list',
      'parse 100',
      'capacity',
      'resume --force --dry-run',
      'migrate down',
      'init',
    ])
      await run(command)
  })

  test('so they do in the library and the service, with a reserve', async () => {
    const url = await newStore()
    expect(await (await open({ url })).next('N')).toBe('1')
    expect(await (await open({ url, reserve: join(tempFolder(), 'r.db') })).next('N')).toBe('11')
    const run = await service(['--db', url.join(' ')])
    expect((await (await fetch(`${run.url}/v1/ids/N`)).json()).ids).toHaveLength(1)
  })

  test('clients choose one writer in whatever order they list the nodes, and pass over one that is read-only', async () => {
    const urls = await newStore()
    const proxies = await Promise.all(urls.map(proxyTo))
    const fronts = urls.map((url, index) => proxies[index].front(url))
    const writers = []
    for (const [index, proxy] of proxies.entries())
      proxy.onRequest = (text) => {
        if (writesRow(text)) writers.push(index)
      }
    // A busy machine can make the first choice look slow, which is why this may take a few rounds.
    const writersOfRound = async () => {
      writers.length = 0
      for (const url of [fronts, fronts.toReversed()]) await take(url)
      return [...new Set(writers)]
    }
    const preferred = fronts.indexOf(fronts.toSorted()[0])
    await expect.poll(writersOfRound).toEqual([preferred])
    await sql(urls[preferred], 'SET GLOBAL read_only = ON')
    try {
      await expect.poll(writersOfRound).toEqual([fronts.indexOf(fronts.toSorted()[1])])
    } finally {
      await sql(urls[preferred], 'SET GLOBAL read_only = OFF')
    }
  })

  test('clients that move between its nodes cause no jump', async () => {
    const urls = await newStore()
    const ids = []
    for (const url of [...urls, ...urls]) ids.push(...(await take(url, 10)))
    expect(ids).toEqual(range(1, 60))
  })

  test('a copy that is listed with its nodes is refused, and so is another database on it', async () => {
    const urls = await newStore()
    const copy = newMysqlUrl()
    await loadDump(copy, await dump(urls[0]))
    for (const command of ['take N', 'init', 'list']) {
      const stderr = expect.stringContaining('a copy or an asynchronous replica')
      expect(await cli(command, { url: [...urls, copy] })).toMatchObject({ code: 2, stdout: '', stderr })
    }
    const other = (await newStore())[1]
    const stderr = expect.stringContaining('different databases')
    expect(await cli('take N', { url: [urls[0], other] })).toMatchObject({ code: 2, stderr })
  })

  test('a copy that was down at the start is refused when its turn comes', async () => {
    const urls = await newStore()
    const copy = newMysqlUrl()
    await makeStore(copy)
    const [node, stranger] = [await proxyTo(urls[0]), await proxyTo(copy)]
    const name = new URL(urls[0]).pathname
    await sql(copy, `CREATE DATABASE ${name.slice(1)}`)
    stranger.cut('drop')
    const url = [node.front(urls[0]), stranger.front(new URL(name, copy).href)]
    const handle = await (await open({ url })).business('N')
    stranger.cut('pass')
    node.cut('drop')
    const refusal = { ...code('WRONG_STORE'), message: expect.stringContaining('not a node') }
    await expect(handle.take(50)).rejects.toMatchObject(refusal)
    await sql(copy, `DROP DATABASE ${name.slice(1)}`)
  })

  test('a dump that is loaded into it halts every node', async () => {
    const urls = await newStore()
    const backup = await dump(urls[0])
    await take(urls, 30)
    await loadDump(urls[1], backup)
    for (const url of urls)
      expect(await cli('take N', { url })).toMatchObject({
        ...failure(4, 'restored from a backup or is a copy'),
        stdout: '',
      })
    expect(await cli('resume', { url: urls })).toMatchObject({ code: 0 })
    expect(Number(await take(urls))).toBeGreaterThan(30)
  })

  test('a row that really is locked is still said to be', async () => {
    const urls = await newStore()
    const idgen = await open({ url: urls[0], timeoutMs: 3000 })
    await lockRows(urls[0], ['N'])
    await expect(idgen.next('N')).rejects.toThrow(/is locked/)
  })

  test('inits that race on every node all succeed, and make one store', async () => {
    for (let round = 0; round < 4; round++) {
      const urls = cluster.newUrls()
      expect(await Promise.all(urls.map((url) => outcomeOf(init({ url }))))).toEqual(['done', 'done', 'done'])
      await register({ url: urls[1], business: 'N', ...FIXED })
      expect(await take(urls)).toEqual(['1'])
    }
  })

  test("an init whose statement is interrupted, as by a rival's on another node, starts again", async () => {
    const [url] = cluster.newUrls()
    const proxy = await proxyTo(url)
    let interruptions = 0
    proxy.rewrite = (text) =>
      text.replace(/INSERT INTO idgen_store.*/s, (statement) =>
        interruptions++ === 0 ? 'KILL QUERY CONNECTION_ID()'.padEnd(statement.length) : statement,
      )
    await init({ url: proxy.front(url) })
    expect([interruptions, await list({ url })]).toEqual([2, []])
  })

  const WAYS_TO_ADD = {
    register: (url, business, format) => register({ url, business, format }),
    apply: (url, business, format) => apply({ url, businesses: { [business]: { format } } }),
    alter: (url, business, format) => alter({ url, business, format }),
    // As the mysql client would, it sends each statement alone.
    async 'register --sql'(url, business, format) {
      const client = await createConnection(url)
      try {
        for (const statement of registerSql({ business, format }).split(';\n').slice(0, -1))
          await client.query(statement)
      } finally {
        await client.end()
      }
    },
  }

  test.each(Object.keys(WAYS_TO_ADD))(
    'of three that race to take one format by %s, only one has it',
    async (way) => {
      const urls = await newStore({})
      for (let round = 0; round < 30; round++) {
        const format = `R${round}-{seq}`
        const names = urls.map((_, index) => `B${round}x${index}`)
        if (way === 'alter') for (const business of names) await register({ url: urls[0], business })
        await cluster.sync()
        const outcomes = await Promise.all(
          urls.map((url, index) => outcomeOf(WAYS_TO_ADD[way](url, names[index], format))),
        )
        const owners = (await list({ url: urls })).filter((business) => business.format === format)
        expect(owners).toHaveLength(1)
        if (way !== 'register --sql')
          expect(outcomes.map(String).toSorted()).toEqual(['REFUSED', 'REFUSED', 'done'])
      }
    },
  )

  test('changes that race on every node, under claims, are each made once', async () => {
    const urls = await newStore({ N: FIXED, quiet: FIXED })
    const handle = await (await open({ url: urls, timeoutMs: 20_000 })).business('N')
    let isBusy = true
    const claims = (async () => {
      while (isBusy) await handle.take(10)
    })()
    for (let round = 0; round < 3; round++) {
      await Promise.all(
        urls.flatMap((url, index) => [
          advance({ url, business: 'quiet', by: 100 }),
          alter({ url, business: 'N', description: `round ${round}, node ${index}` }),
        ]),
      )
    }
    isBusy = false
    await claims
    expect(await nextOf(urls, 'quiet')).toBe('901')
  })

  test('a command sees what the one before it did on a node that is ahead', async () => {
    const urls = await newStore()
    // The last node applies nothing until its tables are unlocked.
    const backup = await createConnection(urls[2])
    await backup.query('FLUSH TABLES WITH READ LOCK')
    await retire({ url: urls[0], business: 'N' })
    const listing = list({ url: urls[2], business: 'N' })
    const taking = cli('take N', { url: urls[2] })
    setTimeout(() => void backup.end(), 1000)
    expect(await listing).toMatchObject([{ retired: true }])
    expect(await taking).toMatchObject({ ...failure(4, 'N is retired'), stdout: '' })
  })
})
