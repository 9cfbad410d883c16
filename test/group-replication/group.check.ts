// One group of MySQL's Group Replication, used as a user would. Each test but the last leaves it whole.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { list, register } from '../../src/index.js'
import { sql } from '../support/db-server.js'
import {
  cli,
  makeStore,
  open,
  range,
  repeatsIn,
  service,
  take,
  tempFolder,
  userOf,
} from '../support/fixtures.js'
import { jumpsIn } from '../support/going-back.js'
import { Group } from '../support/group.js'

const NUMERIC = { numeric: true }
/** Enough IDs to run through the lost ones, if the jump falls short of them. */
const MANY = 20_000
/** How long a command may take to say that there is no quorum. */
const SOON_MS = 8000

let group
beforeAll(async () => {
  group = await Group.start()
  // Clients then meet a secondary first.
  await group.makePrimary(group.nodes[1])
})
afterAll(() => group?.remove())

/** A new store, by its URL on each member, and by all of them as one variable would hold them. */
async function newStore(businesses) {
  const urls = group.newUrls()
  const url = await makeStore(urls.join(' '), businesses)
  await group.sync()
  return { url, urls }
}

describe('a healthy group with one primary', () => {
  test('works in every command from init on', async () => {
    const cwd = tempFolder()
    const env = { IDGEN_DATABASE_URL: group.newUrls().join(' ') }
    const run = async (command, exit = 0) => {
      const result = await cli(command, { cwd, env })
      expect(result, `${command}: ${result.stdout}${result.stderr}`).toMatchObject({ code: exit })
      return result.lines
    }
    await run('migrate status', 1)
    for (const command of ['init', 'init', 'migrate status', 'register N --numeric']) await run(command)
    expect(await run('take N -n 3')).toEqual(range(1, 3))
    for (const command of ['alter N --step 10', 'advance N --to 100', 'retire N', 'retire N --undo'])
      await run(command)
    expect(await run('take N --reserve r.db')).toEqual(['100'])
    for (const command of ['list', 'parse 100', 'capacity', 'resume --force --dry-run']) await run(command)
    for (const command of ['migrate down', 'init']) await run(command)
  })

  test('works in the library and the service, with a reserve', async () => {
    const { url } = await newStore()
    expect(await (await open({ url })).next('N')).toBe('1')
    expect(await (await open({ url, reserve: join(tempFolder(), 'r.db') })).next('N')).toBe('11')
    const run = await service(['--db', url])
    expect((await (await fetch(`${run.url}/v1/ids/N`)).json()).ids).toHaveLength(1)
  })

  test('passes `doctor`', async () => {
    const { code, stdout } = await cli('doctor', { url: (await newStore()).url })
    expect(code, stdout).toBe(0)
  })

  test('tells a user which grants it lacks, and needs no others', async () => {
    const { urls } = await newStore()
    const { username } = new URL(await userOf(urls[1]))
    const url = urls.map((each) => Object.assign(new URL(each), { username }).href).join(' ')
    await group.sync()
    const tables = ['replication_group_members', 'replication_group_member_stats']
    for (const table of tables) {
      for (const command of ['take N', 'list']) {
        const stderr = expect.stringContaining(`SELECT on performance_schema.${tables.join(' and ')}`)
        expect(await cli(command, { url })).toMatchObject({ stdout: '', stderr })
      }
      await sql(urls[1], `GRANT SELECT ON performance_schema.${table} TO ${username}`)
      await group.sync()
    }
    expect(await take(url, 3)).toEqual(range(1, 3))
    for (const command of ['list', 'alter N --step 5', 'advance N --by 1']) {
      const result = await cli(command, { url })
      expect(result, `${command}: ${result.stdout}${result.stderr}`).toMatchObject({ code: 0 })
    }
  })
})

describe('a change of primary', () => {
  /** Two clients that carry on whatever fails. */
  async function steadyLoad(url) {
    const load = { ids: [], failures: [] }
    let isRunning = true
    const clients = [10, 100].map(async (count) => {
      const handle = await (await open({ url })).business('N')
      for (; isRunning; await sleep(20))
        await handle.take(count).then(
          (ids) => load.ids.push(...ids),
          (error) => load.failures.push(error),
        )
    })
    load.stop = () => {
      isRunning = false
      return Promise.all(clients)
    }
    onTestFinished(load.stop)
    // The claims take a few seconds to grow to the load.
    await sleep(8000)
    return load
  }

  /** Waits until the clients have IDs from claims that are yet to be made. */
  async function claimsGoOn(url, load) {
    const fresh = Number(await take(url))
    await expect.poll(() => Number(load.ids.at(-1))).toBeGreaterThan(fresh)
  }

  test('by a switch fails no call, and makes no jump, as no member has left', async () => {
    const { url, urls } = await newStore({ N: { ...NUMERIC, maxStep: 50_000 } })
    const load = await steadyLoad(url)
    await group.makePrimary(group.nodes[0])
    await claimsGoOn(url, load)
    await load.stop()
    expect(load.failures).toEqual([])
    expect(repeatsIn(load.ids)).toBe(0)
    expect(await jumpsIn(urls[0])).toEqual([])
  })

  test('by its death repeats nothing, and makes no jump, as most members remain', async () => {
    const { url, urls } = await newStore({ N: { ...NUMERIC, maxStep: 50_000 } })
    const primary = await group.primary()
    const load = await steadyLoad(url)
    await primary.kill()
    onTestFinished(() => group.rejoin(primary), 600_000)
    await expect.poll(() => group.primary()).toBeDefined()
    await claimsGoOn(url, load)
    await load.stop()
    expect(load.failures.filter(({ code }) => code !== 'UNREACHABLE')).toEqual([])
    expect(repeatsIn(load.ids)).toBe(0)
    expect(await jumpsIn(urls[group.nodes.indexOf(await group.primary())])).toEqual([])
  })
})

describe('a group in which every member takes writes', () => {
  beforeAll(() => sql(group.nodes[0].url, 'SELECT group_replication_switch_to_multi_primary_mode()'))
  afterAll(() => sql(group.nodes[0].url, 'SELECT group_replication_switch_to_single_primary_mode()'))

  test('makes no jump for clients that move between members', async () => {
    const { urls } = await newStore()
    const ids = []
    for (const url of [...urls, ...urls]) ids.push(...(await take(url, 10)))
    expect(ids).toEqual(range(1, 60))
  })

  test('repeats nothing under claims through all three at once', async () => {
    const { url, urls } = await newStore()
    const client = async (member) => {
      const handle = await (await open({ url: member, timeoutMs: 60_000 })).business('N')
      const ids = []
      while (ids.length < 500) ids.push(...(await handle.take(10)))
      return ids
    }
    expect(repeatsIn((await Promise.all([...urls, ...urls].map(client))).flat())).toBe(0)
    expect(await list({ url })).toMatchObject([{ halted: false }])
    expect(await jumpsIn(urls[0])).toEqual([])
  })

  test('gives a format to only one of three `register`s that race for it', async () => {
    const { url, urls } = await newStore({})
    for (let round = 0; round < 15; round++) {
      const format = `R${round}-{seq}`
      const race = urls.map((member, index) =>
        register({ url: member, business: `B${round}x${index}`, format }).then(
          () => 'done',
          (error) => (error.code === 'REFUSED' ? 'refused' : error.message),
        ),
      )
      expect((await Promise.all(race)).map(String).toSorted()).toEqual(['done', 'refused', 'refused'])
      expect((await list({ url })).filter((business) => business.format === format)).toHaveLength(1)
    }
  })
})

describe('a group that loses most of its members', () => {
  test('says soon that it has no quorum, and repeats nothing when a primary that is behind is forced on', async () => {
    const { url, urls } = await newStore({ N: NUMERIC, held: { ...NUMERIC, step: 10, maxStep: 10 } })
    const behind = await group.primary()
    const others = group.nodes.filter((node) => node !== behind)
    const urlOfBehind = urls[group.nodes.indexOf(behind)]
    const ids = await take(url, 100)
    const handle = await (await open({ url })).business('held')
    behind.freeze()
    await expect.poll(() => group.primary(others)).toBeDefined()
    ids.push(...(await take(url, 100)), ...(await take(url, 2000)))
    await Promise.all(others.map((node) => node.kill()))
    behind.thaw()
    await group.waitForState(behind, others, 'UNREACHABLE')

    const refusal = await handle.take(100).catch((error) => error)
    expect.soft(refusal.message).toContain('has no quorum')
    for (const store of [url, urlOfBehind]) {
      for (const command of ['take N', 'list', 'register M']) {
        const stderr = expect.stringContaining('has no quorum')
        expect.soft(await cli(command, { url: store, timeout: SOON_MS })).toMatchObject({ code: 3, stderr })
      }
    }

    await group.force(behind)
    onTestFinished(async () => {
      for (const node of others) await group.rejoinAsCopy(node, behind)
    }, 600_000)
    ids.push(...(await take(url, MANY)))
    expect(repeatsIn(ids)).toBe(0)
    expect(await jumpsIn(urlOfBehind)).toEqual(['failover'])
    expect(await handle.take(100)).toHaveLength(100)
  })

  test('repeats nothing when it is started anew from a former primary that is behind', async () => {
    const { url, urls } = await newStore({ N: NUMERIC })
    const behind = await group.primary()
    const others = group.nodes.filter((node) => node !== behind)
    const ids = await take(url, 100)
    await sql(behind.url, 'STOP GROUP_REPLICATION')
    await expect.poll(() => group.primary()).toBeDefined()
    ids.push(...(await take(url, 100)), ...(await take(url, 2000)))
    await Promise.all(others.map((node) => node.kill()))

    await group.bootstrap(behind)
    await expect.poll(() => group.primary()).toBe(behind)
    ids.push(...(await take(url, MANY)))
    expect(repeatsIn(ids)).toBe(0)
    expect(await jumpsIn(urls[group.nodes.indexOf(behind)])).toEqual(['failover'])
  })
})
