import { randomBytes } from 'node:crypto'
import type { SqliteFile } from '../database/sqlite-file.js'

/** What ties a file's stock to one file and one store. */
export interface Binding {
  /** The key of its token in the database. A new one is drawn whenever the stock is discarded. */
  reserve: string
  identity: string
  store: string
  /** The database that holds the token. */
  member: string
  /** Where the store was last reached. */
  labels: string[]
}

export interface Token {
  serial: number
  token: string
}

/**
 * A file's history. Each draw adds a random token, so a file and its copy part ways at their next draws.
 * The oldest token kept is the last that the database is known to have had. Call it within a transaction.
 */
export class Lineage {
  readonly #sqlite: SqliteFile

  constructor(sqlite: SqliteFile) {
    this.#sqlite = sqlite
  }

  binding(): Binding | undefined {
    const row = this.#sqlite.query('SELECT * FROM binding').rows[0] as
      Record<keyof Binding, string> | undefined
    return row && { ...row, labels: row.labels.split('\n') }
  }

  bind({ reserve, identity, store, member, labels }: Binding, token: string): void {
    this.discard()
    this.#sqlite.query('INSERT INTO binding VALUES (?, ?, ?, ?, ?)', [
      reserve,
      identity,
      store,
      member,
      labels.join('\n'),
    ])
    this.#sqlite.query('INSERT INTO token VALUES (1, ?)', [token])
  }

  relabel(labels: string[]): void {
    this.#sqlite.query('UPDATE binding SET labels = ?', [labels.join('\n')])
  }

  /** Marks stay: whoever made them, those numbers were claimed. */
  discard(): void {
    for (const table of ['binding', 'token', 'business', 'segment'])
      this.#sqlite.query(`DELETE FROM ${table}`)
  }

  extend(): Token {
    const next = { serial: this.newest().serial + 1, token: randomId() }
    this.#sqlite.query('INSERT INTO token VALUES (?, ?)', [next.serial, next.token])
    return next
  }

  newest(): Token {
    return this.#token('DESC')
  }

  confirmed(): Token {
    return this.#token('ASC')
  }

  /** Notes that the database has had `token`. Nothing changes if it is not in this file's history. */
  confirm(token: string): void {
    this.#sqlite.query('DELETE FROM token WHERE serial < (SELECT serial FROM token WHERE token = ?)', [token])
  }

  #token(order: 'ASC' | 'DESC'): Token {
    const row = this.#sqlite.query(`SELECT * FROM token ORDER BY serial ${order} LIMIT 1`).rows[0]
    if (!row) throw new Error('it is corrupt')
    return { serial: Number(row.serial), token: String(row.token) }
  }
}

export function randomId(): string {
  return randomBytes(16).toString('hex')
}
