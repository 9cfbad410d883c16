import { expect, test } from 'vitest'
import { doctor } from '../../src/index.js'
import {
  cli,
  code,
  makeStore,
  open,
  ownServer,
  proxyTo,
  range,
  repeatsIn,
  withOwnServers,
} from '../support/fixtures.js'
import { sql } from '../support/mariadb.js'

const SEMI_SYNC = [
  '--rpl-semi-sync-master-enabled',
  '--rpl-semi-sync-master-wait-point=AFTER_SYNC',
  '--rpl-semi-sync-master-timeout=4294967295',
]

/** A primary and its replica behind one address. */
async function pair(primaryFlags, replicaFlags) {
  const [primary, replica] = await Promise.all([
    ownServer(['--server-id=1', '--log-bin=log', '--sync-binlog=1', ...primaryFlags]),
    ownServer(['--server-id=2', '--read-only', '--relay-log=relay', ...replicaFlags]),
  ])
  await sql(
    replica.url,
    `CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = ${primary.port}, MASTER_USER = 'root'; START SLAVE`,
  )
  const address = await proxyTo(primary.url)
  const url = await makeStore(address.front(`${primary.url}/shop`))
  const caughtUp = async () => {
    const [status] = await sql(replica.url, 'SHOW SLAVE STATUS')
    return status.Exec_Master_Log_Pos === status.Read_Master_Log_Pos
  }
  const failOver = async () => {
    await primary.kill()
    // The address moves before the promotion, so that clients meet a read-only server too.
    address.target = replica.port
    await sql(replica.url, 'STOP SLAVE IO_THREAD')
    await expect.poll(caughtUp).toBe(true)
    await sql(replica.url, 'STOP SLAVE; RESET SLAVE ALL; SET GLOBAL read_only = OFF')
  }
  return { url, replica, failOver }
}

const replication = async (url) =>
  (await doctor({ url })).findings.find((finding) => finding.check === 'replication').status

withOwnServers('a failover', () => {
  test('to a semi-synchronous replica repeats nothing, and clients carry on', async () => {
    const { url, failOver } = await pair(SEMI_SYNC, ['--rpl-semi-sync-slave-enabled'])
    expect(await replication(url)).toBe('ok')
    const ids = []
    const failures = []
    let running = true
    const load = range(1, 4).map(async () => {
      const handle = await (await open({ url, timeoutMs: 20_000 })).business('N')
      while (running) ids.push(...(await handle.take(7)))
    })
    const loaded = Promise.all(load).catch((error) => failures.push(error))
    await expect.poll(() => ids.length).toBeGreaterThan(1000)
    await failOver()
    const before = ids.length
    await expect.poll(() => ids.length).toBeGreaterThan(before + 1000)
    running = false
    await loaded
    expect([failures, repeatsIn(ids)]).toEqual([[], 0])
  })

  test('to a lagging asynchronous replica is caught by a process with a higher mark', async () => {
    const { url, replica, failOver } = await pair([], [])
    await expect.poll(() => sql(`${replica.url}/shop`, 'SELECT * FROM idgen_sequence')).toHaveLength(1)
    expect(await replication(url)).toBe('fail')
    await sql(replica.url, 'STOP SLAVE IO_THREAD')
    const handle = await (await open({ url })).business('N')
    await handle.take(101)
    await failOver()
    await expect(handle.take(10)).rejects.toMatchObject(code('HALTED'))
    expect(await cli('take N', { url })).toMatchObject({ code: 4, stdout: '' })
  })
})
