// A Galera cluster that is forced to go on from a node that is behind. No process has seen the claims that are lost.
import { describe, expect, inject, onTestFinished, test } from 'vitest'
import { makeStore, open, take } from '../support/fixtures.js'
import { canStartGalera, GaleraCluster, waitForStatus } from '../support/galera.js'
import { age, jumpsIn } from '../support/going-back.js'

/** `early` is claimed from as soon as a node has been forced, and `late` only once the others have joined it. */
const BUSINESSES = { early: { numeric: true }, late: { numeric: true } }

async function setUp(options) {
  const cluster = await GaleraCluster.start(options)
  onTestFinished(() => cluster.remove())
  const urls = cluster.newUrls()
  await makeStore(urls[0], BUSINESSES)
  await cluster.sync()
  const ids = { early: [], late: [] }
  const takeFrom = async (url, count, names = Object.keys(BUSINESSES)) => {
    for (const name of names) ids[name].push(...(await take(url, count, name)))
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

/** A jump that falls short of the lost IDs would reach them only later, so it is not enough that none has repeated yet. */
function expectRising(ids) {
  for (const list of Object.values(ids)) {
    const falls = list.filter((id, index) => index > 0 && Number(id) <= Number(list[index - 1]))
    expect(falls).toEqual([])
  }
}

describe.runIf(inject('canStartServers') && canStartGalera())('a forced recovery repeats nothing', () => {
  test('on the writer that was cut off, after the others claimed through two changes of members', async () => {
    const { cluster, urls, ids, takeFrom } = await setUp()
    const [cutOff, second, third] = cluster.nodes
    // This one remembers the row from before, and claims without reading it.
    const running = await (await open({ url: urls[0], step: 10 })).business('early')
    await cluster.isolate(cutOff)
    await waitForStatus(second, 'wsrep_cluster_size', '2')
    await takeFrom(urls[1], 2000)
    await third.kill('SIGTERM')
    await waitForStatus(second, 'wsrep_cluster_size', '1')
    await takeFrom(urls[1], 100)
    // The first change left a majority, and so made no jump.
    expect(await jumpsIn(urls[1], 'early')).toEqual(['restart'])
    await second.kill()

    await cluster.force(cutOff)
    // Its first numbers are those that it held from before.
    ids.early.push((await running.take(2000)).at(-1))
    await takeFrom(urls, 100, ['early'])
    await rejoin(cluster, [second, third])
    await takeFrom(urls[0], 100, ['late'])
    expectRising(ids)
  }, 240_000)

  test('from a former writer that had been stopped', async () => {
    const { cluster, urls, ids, takeFrom } = await setUp()
    const [former, second, third] = cluster.nodes
    await former.kill('SIGTERM')
    await takeFrom(urls, 100)
    await takeFrom(urls, 2000)
    await Promise.all([second.kill(), third.kill()])

    await cluster.bootstrap(former)
    await takeFrom(urls, 100, ['early'])
    // The view's number and size are then just what the row has recorded.
    await rejoin(cluster, [second, third])
    await takeFrom(urls[0], 100, ['late'])
    expectRising(ids)
  }, 240_000)

  test('on two of five nodes that a third then joins, and on one of two whose partner had the weight', async () => {
    const { cluster, urls, ids, takeFrom } = await setUp({ size: 5 })
    const [first, second, third, ...rest] = cluster.nodes
    await Promise.all([first, second].map((node) => cluster.isolate(node)))
    await waitForStatus(third, 'wsrep_cluster_size', '3')
    await takeFrom(urls[2], 100)
    await Promise.all([third, ...rest].map((node) => node.kill()))
    await cluster.force(first, [second])
    await rejoin(cluster, [third])
    await takeFrom(urls[0], 100)
    // It has passed for two nodes that left one after the other.
    expect(await jumpsIn(urls[0], 'early')).toEqual(['restart'])
    expectRising(ids)

    await third.kill('SIGTERM')
    await waitForStatus(first, 'wsrep_cluster_size', '2')
    await cluster.setWeight(second, 2)
    await takeFrom(urls[0], 100)
    await cluster.isolate(first)
    await waitForStatus(second, 'wsrep_cluster_size', '1')
    await takeFrom(urls[1], 100)
    await second.kill()
    await cluster.force(first)
    // Each side makes the small jump from the same row, so only the time between the two clears the lost IDs.
    await age(urls[0], 10)
    await takeFrom(urls[0], 100)
    expectRising(ids)
  }, 300_000)
})
