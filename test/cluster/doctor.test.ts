// What `doctor` says of a Galera cluster. The tests share one, and the last takes it apart.
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest'
import { doctor, init } from '../../src/index.js'
import { dump, loadDump, sql } from '../support/db-server.js'
import { cli, makeStore, ownServer, userOf } from '../support/fixtures.js'
import { canStartGalera, GaleraCluster, waitForStatus } from '../support/galera.js'
import { followPage } from '../support/manual.js'

const labelOf = (url) => url.replace('root@', '')
const finding = (check, status, words) =>
  expect.objectContaining({ check, status, detail: expect.stringMatching(words) })
const problemsOf = async (url) => (await doctor({ url })).findings.filter(({ status }) => status !== 'ok')

async function setGlobal(node, name, value) {
  await sql(node.url, `SET GLOBAL ${name} = ${value}`)
  onTestFinished(() => sql(node.url, `SET GLOBAL ${name} = DEFAULT`))
}

describe.runIf(inject('canStartServers') && canStartGalera())('doctor on a Galera cluster', () => {
  let cluster
  let urls
  beforeAll(async () => {
    cluster = await GaleraCluster.start()
    urls = cluster.newUrls()
    await makeStore(urls.join(' '))
    await cluster.sync()
  }, 180_000)
  afterAll(() => cluster?.remove())

  test('names the members and the writer, checks the store once, and gives each other node one line', async () => {
    const { findings } = await doctor({ url: urls.toReversed() })
    expect(findings.filter(({ status }) => status !== 'ok')).toEqual([])
    expect(findings[0]).toEqual(finding('cluster', 'ok', /^Galera, with a quorum and 3 members/))
    expect(findings[0].detail).toContain(`Clients write to ${labelOf(urls[0])}.`)
    const checksOf = (url) =>
      findings.filter(({ database }) => database === labelOf(url)).map(({ check }) => check)
    expect(urls.map(checksOf)).toEqual([expect.arrayContaining(['schema', 'headroom']), ['node'], ['node']])
    const { code, lines } = await cli('doctor', { url: urls })
    expect(code).toBe(0)
    expect(lines.filter((line) => line.includes(labelOf(urls[2])))).toEqual([
      expect.stringMatching(/ok +node/),
    ])
  })

  test('the guide to clusters does what it shows', async () => {
    const real = Object.fromEntries(
      cluster.newUrls().map((url, index) => [`mysql://app@n${index + 1}/ids`, url]),
    )
    await followPage('docs/guides/clusters.md', { real, section: ['## Clusters', '## Sets'] })
  })

  test("passes one node's URL, for a user who may only claim, and advises listing the others", async () => {
    const { findings } = await doctor({ url: await userOf(urls[1]) })
    expect(findings.filter(({ status }) => status !== 'ok')).toEqual([])
    expect(findings[0]).toEqual(finding('cluster', 'ok', /3 members.*list them all/))
  })

  test('passes over a read-only node as clients do, but fails it alone', async () => {
    await setGlobal(cluster.nodes[0], 'read_only', 1)
    const { ok, findings } = await doctor({ url: urls })
    expect(ok).toBe(true)
    expect(findings[0].detail).toContain(`Clients write to ${labelOf(urls[1])}.`)
    expect(findings[1]).toEqual(finding('node', 'ok', /read-only/))
    expect(await problemsOf(urls[0])).toEqual([finding('cluster', 'fail', /No listed node takes writes/)])
  })

  test('fails a node that could lose commits once it is the writer, unless that was accepted', async () => {
    await setGlobal(cluster.nodes[2], 'innodb_flush_log_at_trx_commit', 2)
    await setGlobal(cluster.nodes[2], 'read_only', 1)
    const why = /innodb_flush_log_at_trx_commit=2.*power cut of all its nodes/
    expect(await problemsOf(urls)).toEqual([finding('node', 'fail', why)])
    await expect(init({ url: urls[2] })).rejects.toThrow(why)
    const accepted = cluster.newUrls()
    await init({ url: accepted, allowUnsafeDurability: true })
    expect(await problemsOf(accepted)).toEqual([finding('node', 'warn', why)])
  })

  test('fails a copy, another database, or a login that is refused among the URLs', async () => {
    const copy = `${(await ownServer()).url}${new URL(urls[0]).pathname}`
    await loadDump(copy, await dump(urls[0]))
    expect(await problemsOf([copy, ...urls])).toEqual([
      finding('node', 'fail', /a copy or an asynchronous replica/),
    ])
    const other = cluster.newUrls()
    await init({ url: other })
    expect(await problemsOf([urls[0], other[1]])).toEqual([finding('cluster', 'fail', /different databases/)])
    expect(await problemsOf([urls[0], urls[1].replace('root', 'root:wrong')])).toEqual([
      finding('node', 'fail', /Access denied/),
    ])
  })

  test('warns of a node that is down or cut off, and fails once no node has a quorum', async () => {
    await cluster.nodes[0].kill('SIGTERM')
    expect(await problemsOf(urls)).toEqual([finding('node', 'warn', /Cannot reach/)])
    await cluster.isolate(cluster.nodes[2])
    await waitForStatus(cluster.nodes[1], 'wsrep_cluster_status', 'non-Primary')
    expect((await doctor({ url: urls })).findings).toEqual([
      finding('cluster', 'fail', /no listed node can be used/),
      finding('node', 'fail', /Cannot reach/),
      finding('node', 'fail', /has no quorum/),
      finding('node', 'fail', /has no quorum/),
    ])
    await cluster.force(cluster.nodes[1])
    expect(await problemsOf(urls)).toEqual([
      finding('node', 'warn', /Cannot reach/),
      finding('node', 'warn', /has no quorum/),
    ])
  })
})
