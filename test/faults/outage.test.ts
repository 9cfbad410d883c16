import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import {
  makeStore,
  ownServer,
  range,
  repeatsIn,
  service,
  tempFolder,
  withOwnServers,
} from '../support/fixtures.js'
import { freePort } from '../support/ports.js'

withOwnServers('two instances under load', () => {
  test('outlast a killed MariaDB, and one being killed and restarted meanwhile', async () => {
    const server = await ownServer()
    const url = await makeStore(`${server.url}/shop`, { SON: { step: 500, maxStep: 2000 } })
    const folder = tempFolder()
    const ports = [await freePort(), await freePort()]
    const launch = (index) => {
      const reserve = ['--reserve', join(folder, `${index}.db`), '--reserve-size', '5000000']
      return service(['--db', url, '--port', String(ports[index]), '--business', 'SON', ...reserve])
    }
    const [survivor, victim] = await Promise.all([launch(0), launch(1)])
    const [ids, served, failed] = [[], [0, 0], [0, 0]]
    const giveUpAt = Date.now() + 80_000
    let running = true
    const load = range(0, 5).map(async (worker) => {
      const index = worker % 2
      while (running && Date.now() < giveUpAt) {
        const answer = await fetch(`http://127.0.0.1:${ports[index]}/v1/ids/SON?user=1&n=40`)
          .then((response) => response.json())
          .catch(() => ({}))
        ids.push(...(answer.ids ?? []))
        ;(answer.ids ? served : failed)[index]++
        await sleep(5)
      }
    })
    const bothServe = async () => {
      const before = [...served]
      await expect.poll(() => Math.min(served[0] - before[0], served[1] - before[1])).toBeGreaterThan(200)
    }

    await bothServe()
    await server.kill()
    await bothServe()
    await victim.stop('SIGKILL')
    const reborn = await launch(1)
    await bothServe()
    await server.restart()
    await expect.poll(() => [survivor, reborn].every((run) => run.stderr.includes('database-up'))).toBe(true)
    await bothServe()
    running = false
    await Promise.all(load)

    expect(failed[0]).toBe(0)
    expect(repeatsIn(ids)).toBe(0)
    expect(survivor.stderr + reborn.stderr).not.toContain('Discarded')
  })
})
