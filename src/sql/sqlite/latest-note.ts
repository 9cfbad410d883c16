import { existsSync, realpathSync } from 'node:fs'
import { orNothing } from '../../base/or-nothing.js'
import type { Change } from '../session.js'
import { sqliteDialect } from './dialect.js'
import type { SqliteFile } from './file.js'
import { fileFingerprint, UNKNOWN_LIFE } from './fingerprint.js'
import { readNote, writeNote } from './note-file.js'

const IS_OLDER = `EXISTS (SELECT 1 FROM idgen_store WHERE store_id = ?) AND NOT EXISTS (SELECT 1 FROM idgen_sequence
  WHERE name = ? AND claimed >= CAST(? AS INTEGER) AND floor >= CAST(? AS INTEGER) AND revision >= CAST(? AS INTEGER))`

/** A note of no store, than which no file is older. It stands where a missing note would pass for a restore. */
const NO_CHANGE = ['-', '-', '0', '0', '0']

/**
 * A backup that is written over the embedded file takes on its identity. But it lacks the latest change, which
 * is noted in a small file beside it. The note never says more than has committed.
 */
export class LatestNote {
  readonly #databasePath: string
  readonly #path: string
  #uncommitted: Change | undefined

  constructor(databasePath: string) {
    this.#databasePath = databasePath
    // A link leads to the file's own note, or each new link would find none.
    this.#path = `${orNothing(() => realpathSync(databasePath)) ?? databasePath}-latest`
  }

  /** If the file is older than the latest change, a backup was written over it. It is marked as a copy, and so halts. */
  markIfOlder(file: SqliteFile): void {
    const fields = readNote(this.#path)?.fields
    if (!fields) return
    const query = `SELECT (SELECT MAX(canary IS NOT 0) FROM idgen_sequence) AS has_unmarked WHERE ${IS_OLDER}`
    const [older] = file.query(query, fields).rows
    if (older?.has_unmarked) file.query(`UPDATE idgen_sequence SET canary = 0 WHERE ${IS_OLDER}`, fields)
    // An emptied table has nothing to halt, and what is registered next is no copy.
    if (older?.has_unmarked === null) writeNote(this.#path, NO_CHANGE)
  }

  /**
   * If the note is gone or is a copy, the whole folder may have been restored. That is no proof, so the rows are only
   * given an unknown life, and each business jumps. Call it before any write, whose own note would hide the sign.
   */
  markIfReplaced(file: SqliteFile): void {
    if (!this.#isReplaced()) return
    file.transaction(() => {
      // Another process may have seen to it before we had the lock.
      if (!this.#isReplaced()) return
      writeNote(this.#path, readNote(this.#path)?.fields ?? NO_CHANGE)
      // Where no good note can be written, the sign would never go away, and claims would jump without end.
      if (!this.#isReplaced()) this.#forgetLives(file)
    }, 'EXCLUSIVE')
  }

  /** The note is written once the change has committed. */
  record(change: Change, file: SqliteFile): void {
    this.#uncommitted = change
    // This may be the change that ends a restore. If we crashed after its commit, the old note would halt the store again.
    if (file.isInTransaction) writeNote(this.#path, NO_CHANGE)
    else this.endTransaction({ hasCommitted: true })
  }

  endTransaction({ hasCommitted }: { hasCommitted: boolean }): void {
    const change = this.#uncommitted
    this.#uncommitted = undefined
    if (!change || !hasCommitted) return
    writeNote(
      this.#path,
      [change.member, change.name, change.claimed, change.floor, change.revision].map(String),
    )
  }

  #isReplaced(): boolean {
    return readNote(this.#path)?.isCopy ?? !existsSync(this.#path)
  }

  #forgetLives(file: SqliteFile): void {
    // A file that `init` has yet to make or upgrade records no lives.
    if (file.query(sqliteDialect.findColumn('idgen_sequence', 'lives')).rows.length === 0) return
    // The rows of a copied file are left alone. They halt, and `resume --moved` needs their lives to find jumps that are due.
    const { canary } = fileFingerprint(this.#databasePath)
    file.query(`UPDATE idgen_sequence SET lives = ? WHERE claimed > 0 AND lives <> '' AND canary = ?`, [
      UNKNOWN_LIFE,
      canary,
    ])
  }
}
