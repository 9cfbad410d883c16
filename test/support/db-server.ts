import { execFile, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import mysql from 'mysql2/promise'
import { freePort } from './ports.js'
import { ensureTool, findTool } from './tools.js'

/** Whether MySQL 8 stands wherever MariaDB would. on-mysql.ts says so. */
export const isMysql8 = Boolean(process.env.IDGEN_TEST_ON_MYSQL)
const MYSQLD = process.env.IDGEN_TEST_MYSQLD

export function findServer({ install = true } = {}) {
  if (isMysql8) return MYSQLD
  return install ? ensureTool('mariadbd', 'mariadb-server') : findTool('mariadbd')
}

/** The last three keep its threads from spinning while they wait, which on two cores starves the others. */
const SMALL_MYSQL = [
  '--innodb-redo-log-capacity=8M',
  '--innodb-use-native-aio=0',
  '--performance-schema=0',
  '--mysqlx=0',
  '--innodb-log-writer-threads=OFF',
  '--innodb-spin-wait-delay=0',
  '--innodb-sync-spin-loops=0',
]

function commonFlags(folder, username = userInfo().username) {
  const small = isMysql8 ? SMALL_MYSQL : ['--innodb-log-file-size=8M']
  const folders = [`--datadir=${join(folder, 'data')}`, `--tmpdir=${folder}`]
  const user = `--user=${username}`
  return ['--no-defaults', ...folders, user, ...small, '--innodb-buffer-pool-size=32M', '--skip-name-resolve']
}

let template

/** The files of an empty server. Making them is slow, so they are made once and copied. */
export function makeTemplate() {
  return (template ??= process.env.IDGEN_TEST_TEMPLATE ?? install())
}

async function install() {
  const folder = mkdtempSync(join(tmpdir(), 'idgen-db-'))
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
  const script = join(folder, 'root.sql')
  writeFileSync(script, 'CREATE USER root;\nGRANT ALL ON *.* TO root WITH GRANT OPTION;\n')
  const [program, ...flags] = isMysql8
    ? [MYSQLD, '--initialize-insecure', '--skip-log-bin', `--init-file=${script}`]
    : [findTool('mariadb-install-db'), '--auth-root-authentication-method=normal', '--skip-test-db']
  await promisify(execFile)(program, [...commonFlags(folder), ...flags])
  // Each copy then draws a server_uuid of its own.
  rmSync(join(folder, 'data/auto.cnf'), { force: true })
  return join(folder, 'data')
}

/** A throwaway server in its own folder, on a free loopback port, with default durability. */
export class DbServer {
  folder = mkdtempSync(join(tmpdir(), 'idgen-db-'))
  data = join(this.folder, 'data')
  port
  flags
  /** The account that it runs as, if not ours. */
  user
  #process

  static async start(flags = []) {
    const server = new DbServer()
    server.port = await freePort()
    server.flags = flags
    cpSync(await makeTemplate(), server.data, { recursive: true })
    await server.restart()
    return server
  }

  get url() {
    return `mysql://root@127.0.0.1:${this.port}`
  }

  get socket() {
    return join(this.folder, 'socket')
  }

  async restart() {
    const log = join(this.folder, 'log.err')
    const place = ['--bind-address=127.0.0.1', `--port=${this.port}`, `--socket=${this.socket}`]
    const flags = [...commonFlags(this.folder, this.user), ...place, `--log-error=${log}`, ...this.flags]
    const child = spawn(findServer(), flags, { stdio: 'ignore' })
    this.#process = child
    const kill = () => child.kill('SIGKILL')
    process.on('exit', kill)
    child.on('exit', () => process.off('exit', kill))
    for (let tries = 0; tries < 2400 && child.exitCode === null; tries++) {
      if (await sql(this.url, 'SELECT 1').catch(() => false)) return
      await sleep(50)
    }
    throw new Error(`The server did not start:\n${readFileSync(log, 'utf8')}`)
  }

  freeze() {
    this.#process.kill('SIGSTOP')
  }

  thaw() {
    this.#process.kill('SIGCONT')
  }

  async kill(signal = 'SIGKILL') {
    if (this.#process.kill(signal)) await once(this.#process, 'exit')
  }

  /** Copies its files as a disk snapshot would, all at one instant. */
  snapshot() {
    const copy = mkdtempSync(join(this.folder, 'snapshot-'))
    this.freeze()
    try {
      cpSync(this.data, copy, { recursive: true })
    } finally {
      this.thaw()
    }
    return copy
  }

  /** Crashes it, and starts it on the files of a snapshot: as itself, or on another port as another server. */
  async rollBack(snapshot, { port = this.port } = {}) {
    await this.kill()
    rmSync(this.data, { recursive: true })
    cpSync(snapshot, this.data, { recursive: true })
    this.port = port
    await this.restart()
  }

  async remove() {
    await this.kill()
    rmSync(this.folder, { recursive: true, force: true })
  }
}

/** The URL of a database that does not exist yet. */
export function newDatabaseUrl(serverUrl) {
  const url = new URL(serverUrl)
  url.pathname = `/idgen_test_${randomBytes(6).toString('hex')}`
  return url.href
}

export function databaseOf(url) {
  return new URL(url).pathname.slice(1)
}

export async function sql(url, text, params) {
  const options = { uri: url, multipleStatements: true, supportBigNumbers: true, bigNumberStrings: true }
  const connection = await mysql.createConnection(options)
  try {
    return (await connection.query(text, params))[0]
  } finally {
    await connection.end()
  }
}

/** A real text dump of one database. */
export async function dump(url, flags = []) {
  const { hostname, port, username, password, pathname } = new URL(url)
  const login = [`--host=${hostname}`, `--port=${port || 3306}`, `--user=${username}`, '--protocol=tcp']
  const env = { ...process.env, MYSQL_PWD: decodeURIComponent(password) }
  const program = findTool('mariadb-dump') ?? findTool('mysqldump')
  const args = ['--no-defaults', ...login, '--single-transaction', ...flags, pathname.slice(1)]
  return (await promisify(execFile)(program, args, { env })).stdout
}

/** Loads a dump, into a database that is made if it is missing. */
export async function loadDump(url, text) {
  const name = databaseOf(url)
  await sql(new URL('/', url).href, `CREATE DATABASE IF NOT EXISTS ${name}; USE ${name};\n${text}`)
}
