import { createConnection, isIP, type Socket } from 'node:net'
import mysql from 'mysql2'
import { systemClock } from '../../base/clock.js'
import { NoAnswer } from '../../base/deadline.js'
import {
  hasCode,
  IdgenError,
  ignore,
  isLostRace,
  LockTimeout,
  Superseded,
  WriteConflict,
} from '../../base/errors.js'
import type { MysqlAddress } from '../../config/mysql-address.js'
import type { Connection, ConnectOptions } from '../connection.js'
import { ScanBatch } from '../scan-batch.js'
import {
  type Cluster,
  type Fingerprint,
  NoQuorum,
  isWrite,
  type Param,
  QUERY_TIMEOUT_MS,
  type Result,
  type Row,
  SCAN_TIMEOUT_MS,
  type Sql,
} from '../session.js'
import { mysqlDialect, SQL_MODE } from './dialect.js'
import { type LoginFacts, translateMysqlError } from './errors.js'
import type { Handshakes } from './handshakes.js'
import { OUR_SELECT_LIMIT } from './row-updates.js'
import { checkGreeting, checkSupported } from './supported.js'
import { SINGLE_SERVER, TOPOLOGY_QUERY, toTopology } from './topology.js'

const STATUS_IN_TRANSACTION = 1

/**
 * No default of the server may change what a statement means. The short wait_timeout frees the administration
 * lock of a frozen client. A claim gives up on a lock soon enough to say so within its caller's time.
 */
function sessionFor({ isBackground }: { isBackground: boolean }): Sql[] {
  const waits = isBackground
    ? 'innodb_lock_wait_timeout = 1, lock_wait_timeout = 1'
    : 'innodb_lock_wait_timeout = 3, lock_wait_timeout = 8'
  return [
    [
      `SET SESSION autocommit = 1, completion_type = 0, sql_mode = ${SQL_MODE}, sql_select_limit = ${OUR_SELECT_LIMIT},
      ${waits}, wait_timeout = 30`,
    ],
    ['SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ'],
    TOPOLOGY_QUERY,
  ]
}

/** Owns its socket and its deadlines, because mysql2 waits for ever on a frozen server. */
export class MysqlConnection implements Connection {
  readonly dialect = mysqlDialect
  readonly label: string
  isOpen = true
  readonly #socket: Socket
  readonly #driver: mysql.Connection
  readonly #login: LoginFacts
  readonly #keepAlive: boolean
  readonly #onReply: () => void
  readonly #pending = new Set<(error: IdgenError) => void>()
  readonly #handshakes: Handshakes | undefined
  readonly #unsent: Sql[]
  #isLoggingIn = true
  #topology = SINGLE_SERVER
  /** Why it is not open, unless it was simply closed. */
  #failure: IdgenError | undefined
  /** Any other transaction that is found open is somebody else's doing, and would keep claims from being committed. */
  #isInOwnTransaction = false

  constructor(
    address: Omit<MysqlAddress, 'password'> & { password: string },
    { signal, onAccept = ignore, onReply = ignore }: ConnectOptions,
    handshakes: Handshakes | undefined,
  ) {
    const { host, port, socketPath, user, password, database, tls } = address
    this.label = address.label
    this.#login = {
      hasTls: tls !== undefined,
      hasPaddedPassword: address.password !== address.password.trim(),
    }
    this.#keepAlive = !signal
    this.#onReply = onReply
    this.#handshakes = handshakes
    this.#unsent = sessionFor({ isBackground: signal !== undefined })
    // Whoever waits holds a timer, so the socket need never keep the process alive.
    this.#socket = createConnection(socketPath ? { path: socketPath } : { host, port, noDelay: true }).unref()
    handshakes?.begin(this.#socket)
    // mysql2 gives TLS no name for an IP host, and Node then checks "localhost" unless the socket has one.
    if (isIP(host)) Object.assign(this.#socket, { _host: host })
    this.#driver = mysql.createConnection({
      stream: this.#socket,
      host,
      socketPath,
      allowPublicKeyRetrieval: address.allowPublicKeyRetrieval,
      enableCleartextPlugin: address.enableCleartextPlugin,
      user,
      password,
      database,
      charset: 'UTF8MB4_GENERAL_CI',
      supportBigNumbers: true,
      bigNumberStrings: true,
      connectTimeout: 0,
      multipleStatements: true,
      // Compiling a parser costs more than it saves on a row or two.
      disableEval: true,
      flags: ['-LOCAL_FILES'],
      ssl: tls as mysql.SslOptions | undefined,
    })
    this.#socket.on('connect', onAccept).on('data', onReply)
    this.#driver.on('connect', ({ serverVersion }: { serverVersion: string }) => {
      this.#isLoggingIn = false
      handshakes?.end(this.#socket)
      const refusal = checkGreeting(serverVersion, this.label)
      if (refusal) this.#destroy(refusal)
      else if (this.isOpen) onReply()
      else this.#hangUp()
    })
    this.#driver.on('error', (error) => this.#destroy(this.#translate(error)))
    this.#driver.on('end', () => this.#destroy())
  }

  get fingerprint(): Fingerprint {
    return this.#topology.fingerprint
  }

  get cluster(): Cluster | undefined {
    return this.#topology.cluster
  }

  async query(sql: string, params?: readonly Param[], timeoutMs?: number): Promise<Result> {
    const [result] = await this.batch([[sql, params]], timeoutMs)
    return result as Result
  }

  async batch(statements: Sql[], timeoutMs?: number): Promise<Result[]> {
    const lead = this.#leadFor(statements)
    try {
      return (await this.send([...lead, ...statements], timeoutMs)).slice(lead.length)
    } catch (error) {
      throw await this.#explain(error)
    }
  }

  async transact(statements: Sql[], confirm?: (results: Result[]) => void): Promise<Result[]> {
    try {
      while (this.#unsent.length > 0) await this.send([])
      const results = (await this.#sendInTransaction([['BEGIN'], ...statements])).slice(1)
      confirm?.(results)
      await this.send([['COMMIT']])
      return results
    } catch (error) {
      // The server stopped half-way, and may still hold locks.
      if (isLostRace(error) || error instanceof Superseded) await this.#rollBack()
      else this.close()
      throw await this.#explain(error)
    }
  }

  /**
   * A conflict on another node of Galera can roll a transaction back between two statements of one packet. No error is
   * sent, and the rest then commit by themselves. A statement that is sent alone reports the conflict, and so does a COMMIT.
   */
  async #sendInTransaction(statements: Sql[]): Promise<Result[]> {
    const packets =
      this.cluster?.kind === 'Galera' ? statements.map((statement) => [statement]) : [statements]
    const results: Result[][] = []
    this.#isInOwnTransaction = true
    try {
      for (const packet of packets) results.push(await this.send(packet))
      return results.flat()
    } finally {
      this.#isInOwnTransaction = false
    }
  }

  async scan(sql: string, onValues: (values: string[]) => void): Promise<void> {
    // This sends the session's settings, and on a cluster makes the node catch up.
    await this.query('SELECT 1')
    return new Promise((resolve, reject) => {
      let cancel = ignore
      const finish = (error?: unknown): void => {
        cancel()
        this.#pending.delete(finish)
        if (error) reject(error)
        else resolve()
      }
      // A large table may take any time, so the deadline limits only the server's silence.
      const renewDeadline = (): void => {
        cancel()
        const giveUp = (): void => this.#giveUp(new NoAnswer(this.label, SCAN_TIMEOUT_MS))
        cancel = systemClock.after(SCAN_TIMEOUT_MS, giveUp, { keepAlive: true })
      }
      const batch = new ScanBatch((values) => {
        if (!this.#pending.has(finish)) return
        renewDeadline()
        try {
          onValues(values)
        } catch (error) {
          // The rest of the rows are on their way, and only hanging up stops them.
          finish(error)
          this.#destroy()
        }
      })
      this.#pending.add(finish)
      renewDeadline()
      this.#driver
        .query({ sql, rowsAsArray: true })
        .on('result', (row: string[]) => batch.add(row[0] ?? ''))
        .on('error', (error) => finish(this.#translate(error)))
        .on('end', () => {
          batch.flush()
          finish()
        })
    })
  }

  /** What has to go before the statements, in their packet. */
  #leadFor(statements: Sql[]): Sql[] {
    // A write need not catch up, as the cluster rejects one that its node made on an old row.
    const { catchUp } = this.#topology
    if (catchUp && !statements.some(isWrite)) return [catchUp]
    // A proxy routes a packet by its first statement, and would send one that starts with a read to a replica.
    const [first] = [...this.#unsent, ...statements]
    return first && /^\s*(SELECT|SHOW)/i.test(first[0]) ? [['DO 0']] : []
  }

  async #rollBack(): Promise<void> {
    try {
      await this.send([['ROLLBACK']])
    } catch (error) {
      // Galera answers so if a rival on another node has rolled the transaction back already.
      if (!(error instanceof WriteConflict)) this.close()
    }
  }

  /** Galera reports a lock timeout also when it cannot reach its cluster. Catching up needs no lock, so it tells which. */
  async #explain(error: unknown): Promise<unknown> {
    const { catchUp } = this.#topology
    if (!(error instanceof LockTimeout) || !catchUp) return error
    try {
      await this.send([catchUp])
      return error
    } catch (cause) {
      return cause instanceof LockTimeout ? new NoQuorum(this.label, cause) : cause
    }
  }

  /** Sends the statements as one packet. */
  send(statements: Sql[], timeoutMs = QUERY_TIMEOUT_MS): Promise<Result[]> {
    return new Promise((resolve, reject) => {
      if (!this.isOpen) throw this.#whyClosed()
      const all = [...this.#unsent.splice(0), ...statements]
      const text = all
        .map(([sql, params]) => (params ? this.#driver.format(sql, [...params]) : sql))
        .join(';\n')
      const cancel = systemClock.after(timeoutMs, () => this.#giveUp(new NoAnswer(this.label, timeoutMs)), {
        keepAlive: this.#keepAlive,
      })
      const finish = (outcome: Result[] | IdgenError): void => {
        cancel()
        this.#pending.delete(finish)
        if (outcome instanceof IdgenError) reject(outcome)
        else resolve(outcome.slice(all.length - statements.length))
      }
      this.#pending.add(finish)
      this.#driver.query(text, (error, answer) => {
        const answers = (all.length > 1 ? answer : [answer]) as mysql.QueryResult[]
        const outcome = error ? this.#translate(error) : this.#toResults(answers)
        // Under TLS the socket's own events go quiet.
        if (!error) this.#onReply()
        if (Array.isArray(outcome)) this.#learnTopology(outcome[all.indexOf(TOPOLOGY_QUERY)])
        finish(outcome)
        if (
          outcome instanceof IdgenError &&
          (this.#isLoggingIn || hasCode(outcome, 'UNREACHABLE', 'UNSAFE_SERVER'))
        )
          this.#destroy(outcome)
      })
    })
  }

  close(): void {
    // A goodbye keeps "aborted connection" warnings out of the server's log.
    if (this.isOpen && this.#pending.size === 0 && !this.#isLoggingIn) this.#driver.end()
    this.#giveUp()
  }

  #learnTopology(result: Result | undefined): void {
    const row = result?.rows[0]
    if (!row) return
    const refusal = checkSupported(row, this.label)
    // This fails the statements in flight too, so their caller sees no result from such a server.
    if (refusal) return this.#destroy(refusal)
    this.#topology = toTopology(row, { isBackground: !this.#keepAlive })
    if (this.#topology.setting) this.#unsent.push(this.#topology.setting)
  }

  #toResults(answers: mysql.QueryResult[]): Result[] | IdgenError {
    const isLeftOpen = (answer: mysql.QueryResult): boolean =>
      !Array.isArray(answer) && (answer.serverStatus & STATUS_IN_TRANSACTION) !== 0
    if (this.#isInOwnTransaction || !answers.some(isLeftOpen)) {
      return answers.map((answer) =>
        Array.isArray(answer)
          ? { rows: answer as Row[], changed: 0 }
          : { rows: [], changed: Number(answer.affectedRows) },
      )
    }
    return new IdgenError(
      'UNSAFE_SERVER',
      `${this.label} keeps a transaction open, so a claim would not be committed.`,
      'Remove whatever starts one, such as init_connect or a proxy.',
    )
  }

  #translate(error: unknown): IdgenError {
    return translateMysqlError(error, this.label, this.#isLoggingIn ? this.#login : undefined)
  }

  #whyClosed(): IdgenError {
    this.#failure ??= this.#translate('the connection was closed')
    return this.#failure
  }

  /** Closes by our own choice. A handshake that is under way is left to finish; `Handshakes` says why. */
  #giveUp(failure?: IdgenError): void {
    if (!this.isOpen) return
    this.#fail(failure)
    if (!this.#handshakes?.abandon(this.#socket)) this.#hangUp()
  }

  #destroy(failure?: IdgenError): void {
    if (this.isOpen) this.#fail(failure)
    this.#hangUp()
  }

  #fail(failure: IdgenError | undefined): void {
    this.isOpen = false
    this.#failure = failure
    for (const finish of this.#pending) finish(this.#whyClosed())
  }

  #hangUp(): void {
    this.#driver.destroy()
    this.#socket.destroy()
  }
}
