import { buildIfStale } from './build.js'
import { DbServer, findServer, isMysql8, makeTemplate } from './db-server.js'
import { canStartGalera } from './galera.js'

export default async function setup(project) {
  buildIfStale()
  const given = process.env.IDGEN_TEST_MYSQL_URL
  const canStart = Boolean(findServer({ install: !given }))
  if (!canStart) skip(given ? 'the suites that start their own servers' : 'the MySQL suites', 'MariaDB')
  else if (!isMysql8 && !canStartGalera()) skip('the Galera suites', 'galera-4 or rsync')
  if (canStart) process.env.IDGEN_TEST_TEMPLATE = await makeTemplate()
  const server = canStart && !given ? await DbServer.start(['--max-connections=500']) : undefined
  project.provide('mysqlUrl', given ?? server?.url ?? '')
  project.provide('canStartServers', canStart)
  return () => server?.remove()
}

function skip(suites, missing) {
  if (process.env.CI) throw new Error(`CI may not skip ${suites}, and ${missing} is not installed.`)
  console.error(`SKIPPING ${suites}, as ${missing} is not installed.`)
}
