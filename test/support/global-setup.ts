import { buildIfStale } from './build.js'
import { DbServer, findServer, makeTemplate } from './db-server.js'

export default async function setup(project) {
  buildIfStale()
  const given = process.env.IDGEN_TEST_MYSQL_URL
  const canStart = Boolean(findServer({ install: !given }))
  if (!canStart) {
    const suites = given ? 'the suites that start their own servers' : 'the MySQL suites'
    if (process.env.CI) throw new Error(`MariaDB is not installed, and CI may not skip ${suites}.`)
    console.error(`SKIPPING ${suites}, as MariaDB is not installed.`)
  }
  if (canStart) process.env.IDGEN_TEST_TEMPLATE = await makeTemplate()
  const server = canStart && !given ? await DbServer.start(['--max-connections=500']) : undefined
  project.provide('mysqlUrl', given ?? server?.url ?? '')
  project.provide('canStartServers', canStart)
  return () => server?.remove()
}
