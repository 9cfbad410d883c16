// Guards whose moment is too narrow to hit with real servers, on the simulation's clock and database.
import { expect, onTestFinished, test } from 'vitest'
import { identify } from '../../../src/admin/shared/members.js'
import { toNewRow } from '../../../src/admin/shared/new-row.js'
import { spread } from '../../../src/admin/shared/shares.js'
import { SimulatedDatabase } from '../../faults/simulated-database.js'
import { SimulatedDisk, SimulatedProcess } from '../../faults/simulated-node.js'
import { FakeClock } from '../../support/fake-clock.js'
import { range, repeatsIn } from '../../support/fixtures.js'

/** A database, and a disk whose reserve holds 11 to 60 or more. */
async function setUp() {
  const clock = new FakeClock()
  const database = new SimulatedDatabase(clock, 'a')
  const [disk, clone] = [new SimulatedDisk(), new SimulatedDisk()]
  onTestFinished(() => [database, disk, clone].forEach(({ file }) => file.close()))
  await database.init()
  await spread(await identify([database.console()]), [
    toNewRow({ business: 'N', numeric: true, step: 10, maxStep: 10 }),
  ])
  const start = (on = disk) => settle(new SimulatedProcess(clock, [database], on), 100)
  const settle = async (promise, durationMs = 6000) => (await clock.advance(durationMs), promise)
  const first = await start()
  await settle(first.take(1))
  first.alive = false
  clone.restore(disk.snapshot())
  return { clock, database, disk, clone, start, settle }
}

test('with no birth times, a file is not spent until the database has vouched for it', async () => {
  const { database, disk, start, settle } = await setUp()
  disk.hasBirthTime = false
  database.state = 'down'
  const process = await start()
  expect(await settle(process.take(1))).toBe('UNREACHABLE')
  database.state = 'up'
  await settle()
  expect(await settle(process.take(1))).toEqual(['11'])
  database.state = 'down'
  expect(await settle(process.take(25))).toEqual(range(12, 36))
})

test('numbers from a reserve that was discarded are not put back into its successor', async () => {
  const { database, start, settle } = await setUp()
  const process = await start()
  await settle(process.take(1))
  const before = process.source.reserved('N')
  const run = { first: 5000n, count: 7, stride: 1, member: database.id }
  await process.source.putBack('N', [
    { ...run, reserve: 'discarded' },
    { ...run, first: 6000n, count: 3 },
  ])
  expect(process.source.reserved('N')).toBe(before + 3)
})

test('a process that started in an outage stops once it finds another store at the address', async () => {
  const { database, start, settle } = await setUp()
  database.state = 'down'
  const process = await start()
  expect(await settle(process.take(1))).toEqual(['11'])
  database.file.query("UPDATE idgen_store SET store_id = 'new'")
  database.file.query('UPDATE idgen_sequence SET value = 0')
  database.state = 'up'
  await settle()
  expect(await settle(process.take(30))).toBe('WRONG_STORE')
})

test('what was drawn from a copy in an outage is dropped once the copy is found out', async () => {
  const { database, clone, start, settle } = await setUp()
  const original = await settle((await start()).take(10))
  database.state = 'down'
  const process = await start(clone)
  // The documented limit.
  expect(await settle(process.take(1))).toEqual([original[0]])
  database.state = 'up'
  await settle()
  expect(repeatsIn([...original, ...(await settle(process.take(15)))])).toBe(0)
})

test('a draw that could not be vouched for does not go into a file that was started afresh meanwhile', async () => {
  const { clock, clone, disk, start, settle } = await setUp()
  const process = await start()
  const ids = await settle(process.take(1))
  clone.restore(disk.snapshot())
  ids.push(...(await settle((await start(clone)).take(30))))
  process.loses = (sql) => sql.includes('UPDATE idgen_reserve')
  const waiting = process.take(12)
  await clock.advance(50)
  // Another process on the same disk finds it out, and fills it again.
  ids.push(...(await settle((await start()).take(1), 300)))
  process.loses = undefined
  ids.push(...(await settle(waiting)), ...(await settle((await start()).take(60))))
  expect([ids.length, repeatsIn(ids)]).toEqual([104, 0])
})
