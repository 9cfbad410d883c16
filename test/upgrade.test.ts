import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { RELEASE } from '../src/base/release.js'
import { advance, doctor, init, list } from '../src/index.js'
import {
  cli,
  holdTables,
  mysqlUrl,
  newMysqlUrl,
  onEachStore,
  proxyTo,
  query,
  range,
  repeatsIn,
  service,
  tempFolder,
  withMysql,
} from './support/fixtures.js'
import { V0_1 } from './support/released.js'
import { program, ROOT, start } from './support/processes.js'

const N = 'register N --numeric --step 10 --max-step 10'

async function succeed(run, commands, options) {
  for (const command of commands) expect(await run(command, options), command).toMatchObject({ code: 0 })
}

/** Clients of 0.1.0, each of which records what it gets and every failure. */
function fleet() {
  const [ids, failures] = [[], []]
  const ends = []
  const served = new Map()
  let running = true
  onTestFinished(() => void (running = false))
  const note = (name, lines) => (ids.push(...lines), served.set(name, (served.get(name) ?? 0) + 1))
  const loop = (name, call) => {
    served.set(name, 0)
    const run = async () => {
      for (; running; await sleep(20))
        await call().then(
          (lines) => note(name, lines),
          (error) => failures.push(`${name}: ${error.message}`),
        )
    }
    ends.push(run())
  }
  const checked = ({ code, lines, stderr }) => (code === 0 ? lines : Promise.reject(new Error(stderr)))
  const workers = []
  return {
    loop,
    command: (name, args, options) => loop(name, () => V0_1.cli(args, options).then(checked)),
    job: (url) =>
      loop('CI job', async () => {
        for (const command of ['init', N]) await V0_1.cli(command, { url }).then(checked)
        return []
      }),
    library(name, url) {
      const run = start(process.execPath, [
        program('upgrade-worker.js'),
        join(V0_1.folder, 'dist/lib/src/index.js'),
        url,
      ])
      onTestFinished(() => run.child.kill('SIGKILL'))
      served.set(name, 0)
      run.child.stdout.on('data', () => note(name, []))
      workers.push(run)
      ends.push(
        run.done.then(checked).then(
          (lines) => note(name, lines),
          (error) => failures.push(`${name}: ${error.message}`),
        ),
      )
    },
    async progress() {
      const before = new Map(served)
      const stuck = () =>
        failures.length > 0 ? [] : [...served].filter(([name, count]) => count < before.get(name) + 2)
      await expect.poll(stuck, { timeout: 60_000 }).toEqual([])
    },
    async stop() {
      running = false
      for (const { child } of workers) child.kill()
      await Promise.all(ends)
      return { failures, repeats: repeatsIn(ids) }
    },
  }
}

test('the release is the version of the package', () => {
  expect(RELEASE).toBe(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version)
})

V0_1.describe('from the real 0.1.0', () => {
  test('no released migration has been edited', () => {
    const names = readdirSync(join(V0_1.folder, 'migrations')).filter((name) => /^\d/.test(name))
    const texts = (root) => names.map((name) => readFileSync(join(root, 'migrations', name), 'utf8'))
    expect(texts(ROOT)).toEqual(texts(V0_1.folder))
  })

  onEachStore((newUrl) => {
    test('its fleet carries on through init and beside the new release, with no failed call', async () => {
      const url = newUrl()
      await succeed(V0_1.cli, ['init', N], { url })
      const old = await service(['--db', url, '--reserve', 'r.db', '--business', 'N'], { bin: V0_1.bin })
      const clients = fleet()
      const ask =
        ({ url: base }) =>
        async () => {
          const answer = await (await fetch(`${base}/v1/ids/N?n=7`)).json()
          return answer.ids ?? Promise.reject(answer.error)
        }
      clients.library('library', url)
      clients.command('take', 'take N -n 25', { url })
      clients.job(url)
      clients.loop('service with a reserve', ask(old))
      await clients.progress()

      await succeed(cli, ['init'], { url })
      await clients.progress()
      const upgraded = await service(['--db', url])
      clients.library('client of the new service', upgraded.url)
      clients.loop('new service', ask(upgraded))
      // Past the service's next check, and the library's next connection.
      await sleep(2100)
      await clients.progress()
      expect(await clients.stop()).toEqual({ failures: [], repeats: 0 })
      expect(old.stderr).not.toMatch(/Discarded|halted|mismatch/)
    }, 240_000)

    test('its businesses open whole, a halted one too, and either release can add more', async () => {
      const url = newUrl()
      const commands = ['init', N, 'register H --numeric', 'take N -n 35', 'advance N --to 500']
      const son = 'SON --gene-mod 64 --timezone Asia/Tokyo --description 订单'
      await succeed(
        V0_1.cli,
        [
          ...commands,
          `register ${son}`,
          'take SON --user 1',
          'alter SON --format {biz}{date}{seq:12}{gene:4}',
        ],
        { url },
      )
      await query(url, "UPDATE idgen_sequence SET halt_mark = 70 WHERE name = 'H'")
      const before = JSON.parse((await V0_1.cli('list --json', { url })).stdout)
      expect((await cli('take N', { url })).stderr).toContain('`idgen init`')
      await init({ url })
      expect(await list({ url })).toEqual(before.map((info) => ({ ...info, retired: false })))
      expect([(await cli('take N', { url })).lines, (await cli('take H', { url })).code]).toEqual([
        ['500'],
        4,
      ])
      await succeed(cli, [`register ${son}`, 'parse SON20270102000000000010001', 'register NEW --numeric'], {
        url,
      })
      await succeed(V0_1.cli, ['register OLD --numeric', 'take OLD', 'take NEW', 'migrate status'], {
        url,
      })
      expect((await cli('take NEW', { url })).lines).toEqual(['2'])
      // Nothing says which server its first claim was made on, so it jumps.
      expect(Number((await cli('take OLD', { url })).stdout)).toBeGreaterThan(500_000)
      expect(await advance({ url, business: 'H', to: 1e9 })).toMatchObject({ wasHalted: true, halted: false })
    })

    test('a table that its `migrate down` and `init` made anew is brought up to date', async () => {
      const url = newUrl()
      await init({ url })
      await succeed(V0_1.cli, ['migrate down', 'init', N], { url })
      await init({ url })
      expect((await cli('take N', { url })).lines).toEqual(['1'])
    })
  })

  withMysql('on MySQL', () => {
    test('a set opens whole, and serves both releases while only part of it is upgraded', async () => {
      const url = [newMysqlUrl(), newMysqlUrl()]
      await succeed(V0_1.cli, ['init --set', N], { url })
      const take = async (run) => (await run('take N -n 60', { url })).lines
      const ids = await take(V0_1.cli)
      await init({ url: url[0] })
      ids.push(...(await take(V0_1.cli)))
      const before = JSON.parse((await V0_1.cli('list --json', { url })).stdout)
      await init({ url })
      expect(await list({ url })).toEqual(before.map((info) => ({ ...info, retired: false })))
      ids.push(...(await take(cli)), ...(await take(V0_1.cli)))
      expect([ids.length, repeatsIn(ids), (await doctor({ url })).ok]).toEqual([240, 0, true])
    })

    test('a reserve keeps its stock, there and back', async () => {
      const direct = newMysqlUrl()
      await succeed(V0_1.cli, ['init', N], { url: direct })
      const proxy = await proxyTo(direct)
      const options = { url: proxy.front(direct), cwd: tempFolder() }
      const take = (run) => run('take N -n 5 --reserve r.db', options)
      await take(V0_1.cli)
      await init({ url: direct })
      proxy.cut('drop')
      expect((await take(cli)).lines).toEqual(range(6, 10))
      proxy.cut('pass')
      expect(await take(cli)).toMatchObject({ lines: range(11, 15), stderr: '' })
      expect(await take(V0_1.cli)).toMatchObject({ lines: range(16, 20), stderr: '' })
    })

    test('a user with grants on its tables alone can still claim', async () => {
      const root = newMysqlUrl()
      await succeed(V0_1.cli, ['init', N], { url: root })
      const name = new URL(root).pathname.slice(1)
      const grants = ['sequence', 'store', 'migration'].map(
        (table) => `GRANT SELECT, UPDATE ON idgen_${table} TO ${name}`,
      )
      await query(root, [`CREATE USER ${name}`, ...grants].join(';'))
      onTestFinished(() => query(mysqlUrl, `DROP USER ${name}`))
      await init({ url: root })
      const url = Object.assign(new URL(root), { username: name, password: '' }).href
      await succeed(cli, ['init', 'take N'], { url })
    })

    test('init waits out a dump, while claims and CI jobs go on', async () => {
      const url = newMysqlUrl()
      await succeed(V0_1.cli, ['init', N], { url })
      const clients = fleet()
      clients.library('library', url)
      clients.job(url)
      const endDump = await holdTables(url)
      let waits = 0
      const upgrade = init({ url, onWait: () => waits++ })
      await expect.poll(() => waits, { timeout: 30_000 }).toBe(2)
      await clients.progress()
      await endDump()
      expect((await upgrade).databases[0].applied).toContain('0005-add-releases')
      expect(await clients.stop()).toEqual({ failures: [], repeats: 0 })
    })
  })
})
