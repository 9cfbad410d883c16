import { makeBlankStore } from './blank-store.js'
import { buildIfStale } from './build.js'
import { databaseOf, DbServer, findServer, isMysql8, makeTemplate, sql } from './db-server.js'
import { skipOrFail } from './tools.js'

export default async function setup(project) {
  buildIfStale()
  const given = process.env.IDGEN_TEST_MYSQL_URL
  const canStart = Boolean(findServer({ install: !given }))
  // A MySQL that runs in a container comes with no program to start others from, so CI cannot be held to that.
  if (!canStart && isMysql8)
    console.error('SKIPPING the suites that start their own MySQL, as only its URL is given.')
  else if (!canStart)
    skipOrFail(
      given ? 'the suites that start their own servers' : 'the MySQL suites',
      'MariaDB is not installed',
    )
  if (canStart) process.env.IDGEN_TEST_TEMPLATE = await makeTemplate()
  const server = canStart && !given ? await DbServer.start(['--max-connections=500']) : undefined
  const mysqlUrl = given ?? server?.url ?? ''
  const blankUrl = isMysql8 ? await makeBlankStore(mysqlUrl) : ''
  project.provide('mysqlUrl', mysqlUrl)
  project.provide('blankUrl', blankUrl)
  project.provide('canStartServers', canStart)
  return async () => {
    if (blankUrl) await sql(mysqlUrl, `DROP DATABASE ${databaseOf(blankUrl)}`)
    await server?.remove()
  }
}
