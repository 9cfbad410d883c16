// A Galera cluster that is forced to go on from a node that is behind. No process has seen the claims that are lost.
import { describe, expect, inject, onTestFinished, test } from 'vitest'
import { sql } from '../support/db-server.js'
import { makeStore, open, repeatsIn, take } from '../support/fixtures.js'
import { canStartGalera, GaleraCluster, waitForStatus } from '../support/galera.js'

/** `early` is claimed from as soon as a node has been forced, and `late` only once the others have joined it. */
const BUSINESSES = { early: { numeric: true }, late: { numeric: true } }

async function setUp() {
  const cluster = await GaleraCluster.start()
  onTestFinished(() => cluster.remove())
  const urls = cluster.newUrls()
  await makeStore(urls[0], BUSINESSES)
  await cluster.sync()
  const ids = []
  const takeFrom = async (url, count, names = Object.keys(BUSINESSES)) => {
    for (const name of names) ids.push(...(await take(url, count, name)).map((id) => `${name} ${id}`))
  }
  await takeFrom(urls[0], 100)
  await cluster.sync()
  return { cluster, urls, ids, takeFrom }
}

async function rejoin(cluster, nodes) {
  for (const node of nodes) {
    cluster.wipe(node)
    await cluster.join(node)
  }
}

/** Enough IDs to run through the lost ones, if the jump falls short of them. */
const MANY = 20_000

describe.runIf(inject('canStartServers') && canStartGalera())('a forced recovery repeats nothing', () => {
  test('on the writer that was cut off, after the others claimed through two changes of members', async () => {
    const { cluster, urls, ids, takeFrom } = await setUp()
    const [cutOff, second, third] = cluster.nodes
    // This one remembers the row from before, and claims without reading it.
    const running = await (await open({ url: urls[0], step: 10 })).business('early')
    await cluster.isolate(cutOff)
    await waitForStatus(second, 'wsrep_cluster_size', '2')
    await takeFrom(urls[1], 100)
    await third.kill('SIGTERM')
    await waitForStatus(second, 'wsrep_cluster_size', '1')
    await takeFrom(urls[1], 100)
    const [{ jumps }] = await sql(urls[1], 'SELECT jumps FROM idgen_sequence')
    expect(jumps.match(/restart|failover/g)).toEqual(['restart', 'restart'])
    await second.kill()

    await cluster.force(cutOff)
    ids.push(...(await running.take(2000)).map((id) => `early ${id}`))
    await takeFrom(urls, MANY, ['early'])
    await rejoin(cluster, [second, third])
    await takeFrom(urls[0], MANY, ['late'])
    expect(repeatsIn(ids)).toBe(0)
  }, 240_000)

  test('from a former writer that had been stopped', async () => {
    const { cluster, urls, ids, takeFrom } = await setUp()
    const [former, second, third] = cluster.nodes
    await former.kill('SIGTERM')
    await takeFrom(urls, 100)
    await takeFrom(urls, 2000)
    await Promise.all([second.kill(), third.kill()])

    await cluster.bootstrap(former)
    await takeFrom(urls, MANY, ['early'])
    // The view's number and size are then just what the row has recorded.
    await rejoin(cluster, [second, third])
    await takeFrom(urls[0], MANY, ['late'])
    expect(repeatsIn(ids)).toBe(0)
  }, 240_000)
})
