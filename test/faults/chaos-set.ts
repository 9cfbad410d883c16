import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { resume } from '../../src/index.js'
import { DbServer, dump, loadDump, sql } from '../support/db-server.js'
import { freePort } from '../support/ports.js'
import { BIN, start } from '../support/processes.js'
import { patiently } from './patiently.js'
import { promisedJumps } from './promised-jump.js'

/** For the chaos run: a set of two servers, which crash, go back, and are restored from dumps. */
export class SetStage {
  static goals = { ids: 100_000_000, faults: 200, seconds: 1200 }
  isSet = true
  pinned = [1]

  static async start() {
    return Object.assign(new SetStage(), { servers: await Promise.all([DbServer.start(), DbServer.start()]) })
  }

  async faults({ servers, proxies, direct, fleet, record, random, during }) {
    // All that the run claims is lost with these, which is more than any margin or jump covers.
    const firstDumps = await Promise.all(direct().map((url) => dump(url)))
    const firstSnapshots = servers.map((server) => server.snapshot())
    const takeOnOneMachine = async (index) => {
      const env = { IDGEN_STATE_DIR: join(servers[index].folder, 'state') }
      const { code, stdout, stderr } = await start(
        process.execPath,
        [BIN, 'take', 'N', '--db', direct()[index]],
        { env },
      ).done
      if (code !== 0) record.problems.push(`take on one machine: ${stderr}`)
      record.ledger.reader()(Buffer.from(stdout))
    }
    const goOn = () => sleep(300 + random() * 700)
    const rowOn = async (index) => (await sql(direct()[index], 'SELECT * FROM idgen_sequence'))[0]
    /** Loses a stretch, which may hold a restart. If the documented jump does not cover it, the server only crashes. */
    const rollBack = async (index, { isAnotherServer }) => {
      const server = servers[index]
      const backup = await rowOn(index)
      const snapshot = server.snapshot()
      // After a jump at that very moment, the row that was read would say nothing of the snapshot's.
      const isKnown = (await rowOn(index)).revision === backup.revision
      if (random() < 0.3) await crash([server])
      await goOn()

      proxies[index].cut('drop')
      const lost = (BigInt((await rowOn(index)).value) - BigInt(backup.value)) / BigInt(backup.stride)
      const { small, large } = promisedJumps(backup, { now: Math.floor(Date.now() / 1000) })
      await server.kill()
      fleet.redeploy()
      if (isKnown && lost <= (isAnotherServer ? large : small)) {
        record.hasGoneBack = true
        await server.rollBack(snapshot, isAnotherServer ? { port: await freePort() } : {})
      } else {
        await server.restart()
      }
      rmSync(snapshot, { recursive: true })
      proxies[index].target = server.port
      proxies[index].cut('pass')
    }
    /** The first backups show almost no use, so a jump covers the next loss only once the fleet has been busy again. */
    const goBackToTheStart = async (work) => {
      await fleet.whileStopped(work)
      await fleet.checkRecovery()
    }
    const crash = (victims) =>
      during(
        () => Promise.all(victims.map((server) => server.kill())),
        () => Promise.all(victims.map((server) => server.restart())),
      )
    return {
      async 'restore a dump'(index) {
        const text = await dump(direct()[index])
        await goOn()
        record.hasGoneBack = true
        record.restoringUntil = Infinity
        fleet.redeploy()
        await loadDump(direct()[index], text)
        await sleep(1000 + random() * 1000)
        await patiently(() => resume({ url: direct() }))
        record.restoringUntil = Date.now() + 3000
      },
      'restore the first dumps, and resume with the highest ID': () =>
        goBackToTheStart(async () => {
          for (const [index, text] of firstDumps.entries()) await loadDump(direct()[index], text)
          const ids = [[String(record.ledger.highest)]]
          await patiently(() => resume({ url: direct(), businesses: ['N'], ids }))
        }),
      'roll back to the first snapshot, which one machine notices': (index) =>
        goBackToTheStart(async () => {
          await takeOnOneMachine(index)
          await servers[index].rollBack(firstSnapshots[index], {})
          await takeOnOneMachine(index)
        }),
      'roll a disk back': (index) => rollBack(index, { isAnotherServer: false }),
      'fail over to a copy that lags': (index) => rollBack(index, { isAnotherServer: true }),
      'kill -9 a server': (index) => crash([servers[index]]),
      'kill -9 both servers': () => crash(servers),
    }
  }

  async remove() {
    await Promise.all(this.servers.map((server) => server.remove()))
  }
}
