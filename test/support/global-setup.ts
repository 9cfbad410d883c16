import { execSync } from 'node:child_process'
import { MariaDb } from './mariadb.js'
import { ensureTool, findTool } from './tools.js'

export default async function setup(project) {
  execSync('npm run --silent build', { stdio: 'inherit' })
  const given = process.env.IDGEN_TEST_MYSQL_URL
  const canStart = Boolean(given ? findTool('mariadbd') : ensureTool('mariadbd', 'mariadb-server'))
  if (!canStart) {
    const suites = given ? 'the suites that start their own servers' : 'the MySQL suites'
    if (process.env.CI) throw new Error(`MariaDB is not installed, and CI may not skip ${suites}.`)
    console.error(`SKIPPING ${suites}, as MariaDB is not installed.`)
  }
  const server = canStart && !given ? await MariaDb.start(['--max-connections=500']) : undefined
  project.provide('mysqlUrl', given ?? server?.url ?? '')
  project.provide('canStartServers', canStart)
  return () => server?.remove()
}
