import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import mysql from 'mysql2/promise'
import { describe, inject, onTestFinished } from 'vitest'
import { loadSqlite, SqliteFile } from '../../src/sql/sqlite/file.js'
import { connect, init, list, openSource, register } from '../../src/index.js'
import { DbServer, newDatabaseUrl, sql } from './db-server.js'
import { BIN, start, startService } from './processes.js'
import { Proxy } from './proxy.js'

await loadSqlite()

export const mysqlUrl = inject('mysqlUrl')
export const withMysql = describe.skipIf(!mysqlUrl)
export const withOwnServers = describe.skipIf(!inject('canStartServers'))
/** The folder of the real 0.1.0. */
export const released = inject('released')
export const withReleased = describe.skipIf(!released)
export const RELEASED_BIN = join(released, 'bin/idgen.cjs')

export function releasedCli(args, options) {
  return cli(args, { ...options, bin: RELEASED_BIN })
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

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'idgen-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

export function newSqliteUrl() {
  return `sqlite:${join(tempFolder(), 'idgen.db')}`
}

export function newMysqlUrl() {
  const url = newDatabaseUrl(mysqlUrl)
  onTestFinished(() => sql(mysqlUrl, `DROP DATABASE IF EXISTS ${new URL(url).pathname.slice(1)}`))
  return url
}

export async function ownServer(flags) {
  const server = await DbServer.start(flags)
  onTestFinished(() => server.remove())
  return server
}

export async function proxyTo(url) {
  const proxy = await Proxy.start(new URL(url).port || 3306)
  onTestFinished(() => proxy.close())
  return proxy
}

/** Makes a store, or a set, with the given businesses. By default it has the numeric `N`. */
export async function makeStore(url, businesses = { N: { numeric: true, step: 10, maxStep: 10 } }) {
  await init({ url, set: Array.isArray(url) })
  for (const [business, settings] of Object.entries(businesses))
    await register({ url, business, ...settings })
  return url
}

export async function open(options) {
  const idgen = await connect(options)
  onTestFinished(() => idgen.close())
  return idgen
}

export async function sourceOf(options) {
  const source = await openSource(options)
  onTestFinished(() => source.close())
  return source
}

/** For a proxy to hold packets on. */
export function newGate() {
  const gate = {}
  gate.opened = new Promise((resolve) => (gate.open = resolve))
  return gate
}

export async function service(args, options) {
  const run = await startService(args, { cwd: tempFolder(), ...options })
  onTestFinished(() => run.stop('SIGKILL'))
  return run
}

/** Runs the real executable. `args` is split on spaces unless it is an array. */
export function cli(args, { url = [], bin = BIN, ...options } = {}) {
  const flags = [url].flat().flatMap((each) => ['--db', each])
  const words = Array.isArray(args) ? args : args.split(' ')
  return start(process.execPath, [bin, ...words, ...flags], { ...options, cwd: options.cwd ?? tempFolder() })
    .done
}

/** Runs SQL behind idgen's back, on either store. */
export async function query(url, text) {
  if (!url.startsWith('sqlite:')) return sql(url, text)
  const file = new SqliteFile({ path: url.slice('sqlite:'.length), create: true, busyTimeoutMs: 5000 })
  try {
    return file.query(text).rows
  } finally {
    file.close()
  }
}

export async function nextOf(url, business = 'N') {
  return (await list({ url, business }))[0].next
}

export function range(first, last) {
  return Array.from({ length: last - first + 1 }, (_, index) => String(first + index))
}

export function repeatsIn(ids) {
  return ids.length - new Set(ids).size
}

export function code(name) {
  return { code: name }
}
