// A Galera cluster that loses nodes and gets them back, under a steady load at default steps.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest'
import { cli, makeStore, open, repeatsIn, take, tempFolder } from '../support/fixtures.js'
import { canStartGalera, GaleraCluster, waitForStatus } from '../support/galera.js'
import { jumpsIn } from '../support/going-back.js'
import { nextSecond } from '../support/next-second.js'

describe.runIf(inject('canStartServers') && canStartGalera())('a Galera cluster', () => {
  let cluster
  beforeAll(async () => {
    cluster = await GaleraCluster.start()
  }, 180_000)
  afterAll(() => cluster?.remove())

  /** Three clients, which take about 500, 5,000 and 25,000 IDs a second. */
  async function steadyLoad(url) {
    const load = { ids: [], failures: [], jumps: [] }
    let isRunning = true
    const onEvent = (event) => event.type === 'jump' && load.jumps.push(event.cause)
    const clients = [10, 100, 500].map(async (count) => {
      const handle = await (await open({ url, onEvent })).business('N')
      for (; isRunning; await sleep(20))
        await handle.take(count).then(
          (ids) => load.ids.push(...ids),
          (error) => load.failures.push(error.message),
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

  test('killing the writer, its rejoin by state transfer, and a rolling restart fail no call', async () => {
    const url = await makeStore(cluster.newUrls().join(' '), { N: { numeric: true } })
    const load = await steadyLoad(url)
    const [writer, second] = cluster.nodes
    await writer.kill()
    await waitForStatus(second, 'wsrep_cluster_size', '2')
    cluster.wipe(writer)
    await cluster.join(writer)
    for (const node of cluster.nodes) {
      await node.kill('SIGTERM')
      await cluster.join(node)
    }
    await load.stop()
    expect(load.failures).toEqual([])
    expect(repeatsIn(load.ids)).toBe(0)
    expect(load.jumps).toContain('restart')
  }, 240_000)

  test('a rolling restart with a claim after each change makes one jump at most', async () => {
    const urls = cluster.newUrls()
    await makeStore(urls[0], { N: { numeric: true } })
    await cluster.sync()
    // Its registration has recorded the view, so the first claim makes no jump on another node either.
    const ids = await take(urls[1])
    expect(ids).toEqual(['1'])
    for (const node of cluster.nodes) {
      await node.kill('SIGTERM')
      await waitForStatus(
        cluster.nodes.find((other) => other !== node),
        'wsrep_cluster_size',
        '2',
      )
      ids.push(...(await take(urls)))
      // Otherwise the node could start in the second of that claim, and pass for one that stayed up.
      await nextSecond()
      await cluster.join(node)
      ids.push(...(await take(urls)))
    }
    await cluster.sync()
    expect(repeatsIn(ids)).toBe(0)
    // That one is made by the preferred node, which has started since the claim before.
    expect(await jumpsIn(urls[0])).toEqual(['restart'])
  }, 240_000)

  test('without a quorum, callers get the buffers, then the reserve, then an error that says so', async () => {
    const urls = cluster.newUrls()
    const url = await makeStore(urls.join(' '))
    const reserve = join(tempFolder(), 'r.db')
    const plain = await (await open({ url })).business('N')
    const stocked = await (await open({ url, reserve })).business('N')
    await cluster.isolate(cluster.nodes[0])
    await cluster.isolate(cluster.nodes[1])
    await waitForStatus(cluster.nodes[2], 'wsrep_cluster_status', 'non-Primary')

    const ids = [...(await plain.take(10)), ...(await stocked.take(500))]
    const started = await cli(`take N -n 5 --reserve ${reserve}`, { url })
    expect(started).toMatchObject({ code: 0 })
    const refusals = [plain.take(100), stocked.take(5000)].map((call) =>
      expect(call).rejects.toThrow(/has no quorum/),
    )
    for (const [command, store] of [
      ['take N', url],
      ['take N', urls[2]],
      ['list', url],
      ['register M', urls[0]],
    ])
      expect(await cli(command, { url: store })).toMatchObject({
        code: 3,
        stderr: expect.stringContaining('has no quorum'),
      })
    await Promise.all(refusals)

    await Promise.all(cluster.nodes.slice(0, 2).map((node) => cluster.reconnect(node)))
    ids.push(...started.lines, ...(await plain.take(100)), ...(await stocked.take(5000)))
    expect(repeatsIn(ids)).toBe(0)
  }, 180_000)
})
