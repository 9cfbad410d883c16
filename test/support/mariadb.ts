import { execFile, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import mysql from 'mysql2/promise'
import { freePort } from './ports.js'
import { findTool } from './tools.js'

/** A throwaway server in its own folder, on a free loopback port, with default durability. */
export class MariaDb {
  folder = mkdtempSync(join(tmpdir(), 'idgen-db-'))
  port
  #process
  #flags

  static async start(flags = []) {
    const server = new MariaDb()
    server.port = await freePort()
    server.#flags = flags
    const setup = ['--auth-root-authentication-method=normal', '--skip-test-db']
    await promisify(execFile)(findTool('mariadb-install-db'), [...server.#common(), ...setup])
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
    const log = join(this.folder, 'log')
    const place = ['--bind-address=127.0.0.1', `--port=${this.port}`, `--socket=${this.socket}`]
    const child = spawn(
      findTool('mariadbd'),
      [...this.#common(), ...place, `--log-error=${log}`, ...this.#flags],
      {
        stdio: 'ignore',
      },
    )
    this.#process = child
    const kill = () => child.kill('SIGKILL')
    process.on('exit', kill)
    child.on('exit', () => process.off('exit', kill))
    for (let tries = 0; tries < 600 && child.exitCode === null; tries++) {
      if (await sql(this.url, 'SELECT 1').catch(() => false)) return
      await sleep(50)
    }
    throw new Error(`MariaDB did not start:\n${readFileSync(log, 'utf8')}`)
  }

  freeze() {
    this.#process.kill('SIGSTOP')
  }

  thaw() {
    this.#process.kill('SIGCONT')
  }

  async kill() {
    if (this.#process.kill('SIGKILL')) await once(this.#process, 'exit')
  }

  async remove() {
    await this.kill()
    rmSync(this.folder, { recursive: true, force: true })
  }

  #common() {
    const small = ['--innodb-log-file-size=8M', '--innodb-buffer-pool-size=32M', '--skip-name-resolve']
    const folders = [`--datadir=${join(this.folder, 'data')}`, `--tmpdir=${this.folder}`]
    return ['--no-defaults', ...folders, `--user=${userInfo().username}`, ...small]
  }
}

/** The URL of a database that does not exist yet. */
export function newDatabaseUrl(serverUrl) {
  const url = new URL(serverUrl)
  url.pathname = `/idgen_test_${randomBytes(6).toString('hex')}`
  return url.href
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
