// The fixtures that need the built command or a server, and with them all of the others.
import { randomBytes } from 'node:crypto'
import mysql from 'mysql2/promise'
import { describe, inject, onTestFinished } from 'vitest'
import { copyBlankStore } from './blank-store.js'
import { runInHost } from './command-hosts.js'
import { databaseOf, DbServer, newDatabaseUrl, sql } from './db-server.js'
import { BIN, start, startService } from './processes.js'
import { Proxy } from './proxy.js'
import { scaled } from './slowness.js'
import { makeStore as initAndRegister, newSqliteUrl, tempFolder } from './unit-fixtures.js'

export * from './unit-fixtures.js'

export const mysqlUrl = inject('mysqlUrl')
// Otherwise its MySQL suites would be skipped in silence, and its commands would run an old build.
if (mysqlUrl === undefined) throw new Error('A unit test takes its fixtures from unit-fixtures.ts.')

export const withMysql = describe.skipIf(!mysqlUrl)
export const withOwnServers = describe.skipIf(!inject('canStartServers'))

/** Makes a store, or a set, with the given businesses. By default it has the numeric `N`. */
export async function makeStore(url, businesses) {
  const blankUrl = inject('blankUrl')
  if (blankUrl) {
    const onServers = [url].flat().filter((each) => each.startsWith('mysql:'))
    for (const each of onServers) await copyBlankStore(blankUrl, each)
  }
  return initAndRegister(url, businesses)
}

/** The URL of a new user of `url`'s database, who has only these grants. */
export async function userOf(url, grants = 'SELECT, UPDATE') {
  const name = `user_${randomBytes(6).toString('hex')}`
  await sql(url, `CREATE USER ${name}; GRANT ${grants} ON * TO ${name}`)
  if (url.startsWith(mysqlUrl)) onTestFinished(() => sql(mysqlUrl, `DROP USER ${name}`))
  return Object.assign(new URL(url), { username: name, password: '' }).href
}

/** IDs from a fresh process, which must succeed. */
export async function take(url, count = 1, business = 'N') {
  const { code: exit, lines, stderr } = await cli(`take ${business} -n ${count}`, { url })
  if (exit !== 0) throw new Error(`take exited ${exit}: ${stderr}`)
  return lines
}

/** Opens the transaction that `mysqldump --single-transaction` would, and gives a function that ends it. */
export async function holdTables(url) {
  const dump = await mysql.createConnection(url)
  onTestFinished(() => dump.destroy())
  for (const text of ['BEGIN', 'SELECT * FROM idgen_sequence', 'SELECT * FROM idgen_store'])
    await dump.query(text)
  return () => dump.query('COMMIT')
}

/** Locks rows as a DBA's open transaction would, and gives a function that ends it. */
export async function lockRows(url, names) {
  const dba = await mysql.createConnection(url)
  onTestFinished(() => dba.destroy())
  await dba.query('BEGIN')
  for (const name of names) await dba.query('SELECT * FROM idgen_sequence WHERE name = ? FOR UPDATE', [name])
  return () => dba.query('COMMIT')
}

/** Runs a suite on the embedded store and on MySQL. It gets a function that gives a new URL. */
export function onEachStore(suite) {
  describe('sqlite', () => suite(newSqliteUrl))
  withMysql('mysql', () => suite(newMysqlUrl))
}

export function newMysqlUrl() {
  const url = newDatabaseUrl(mysqlUrl)
  onTestFinished(() => sql(mysqlUrl, `DROP DATABASE IF EXISTS ${databaseOf(url)}`))
  return url
}

export async function ownServer(flags) {
  const server = await DbServer.start(flags)
  onTestFinished(() => server.remove())
  return server
}

export async function proxyTo(url) {
  const proxy = await Proxy.start(new URL(url).port || 3306)
  proxy.targetHost = new URL(url).hostname
  onTestFinished(() => proxy.close())
  return proxy
}

export async function service(args, options) {
  const run = await startService(args, { cwd: tempFolder(), ...options })
  onTestFinished(() => run.stop('SIGKILL'))
  return run
}

/**
 * Runs the built command. `args` is split on spaces unless it is an array. The command gets a process of its own if it
 * needs one, and otherwise runs in a host, which is far quicker.
 */
export function cli(args, { url = [], cwd = tempFolder(), env, ...ofProcess } = {}) {
  const flags = [url].flat().flatMap((each) => ['--db', each])
  const words = [...(Array.isArray(args) ? args : args.split(' ')), ...flags]
  // A command that should have been refused, such as `serve`, would otherwise outlive its test.
  const options = { cwd, env, timeout: scaled(80_000) }
  const needsProcess = Object.keys(ofProcess).length > 0 || env?.NODE_OPTIONS || words.includes('serve')
  if (!needsProcess) return runInHost(words, options)
  const { bin = BIN, ...rest } = ofProcess
  return start(process.execPath, [bin, ...words], { ...options, killSignal: 'SIGKILL', ...rest }).done
}
