import { sql } from '../support/db-server.js'
import { BIN, ROOT } from '../support/processes.js'
import { benchProgram, run } from './harness.js'

/** Consecutive numbers, beside what MariaDB offers for the same job. */
export async function benchConsecutive(report, stage) {
  report.section('Consecutive numbers')
  const { mysql } = stage
  await sql(
    mysql,
    `CREATE SEQUENCE uncached NOCACHE; CREATE TABLE invoice (id SERIAL, number BIGINT);
    CREATE TABLE counter (id INT PRIMARY KEY, value BIGINT); INSERT INTO counter VALUES (1, 0)`,
  )
  const settings = { numeric: true, consecutive: true }
  const business = await stage.business(settings)
  const rateOf = (way, callers, job) => async () => {
    const text = JSON.stringify({ url: mysql, business, way, callers, ...job })
    return Number((await run(process.execPath, [benchProgram('consecutive.js'), text], { cwd: ROOT })).stdout)
  }
  const besideNextval = (name, callers, job, target) =>
    report.compare(name, rateOf('idgen', callers, job), '`NEXTVAL`, NOCACHE', rateOf('nextval', callers), {
      rounds: 3,
      ...target,
    })

  await besideNextval('64 callers', 64, {}, { atLeast: 2 })
  await besideNextval('1 caller', 1)
  await besideNextval('64 callers, through the service', 64, { url: stage.service.url })
  await besideNextval('64 callers, the embedded store', 64, {
    url: stage.sqlite,
    business: await stage.business(settings, stage.sqlite),
  })
  if (report.wants('64 callers, a cluster')) {
    const url = await stage.cluster()
    await besideNextval('64 callers, a cluster', 64, { url, business: await stage.business(settings, url) })
  }
  for (const callers of [1, 8]) {
    await report.compare(
      `in a transaction, ${callers} at once`,
      rateOf('idgen in a transaction', callers),
      '`FOR UPDATE` by hand',
      rateOf('by hand in a transaction', callers),
      { rounds: 3, atLeast: 0.7 },
    )
  }
  const ordinary = await stage.business({ numeric: true })
  const timeOf = (name) => async () =>
    (await run(process.execPath, [BIN, 'take', name, '-n', '100', '--db', mysql])).ms
  await report.compare('`take -n 100`', timeOf(business), 'an ordinary business', timeOf(ordinary), {
    unit: ' ms',
  })
}
