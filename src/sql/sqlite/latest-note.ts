import { closeSync, constants, openSync, readFileSync, rmSync, writeSync } from 'node:fs'
import type { Change } from '../session.js'
import { SqliteFile } from './file.js'
import { digest, orNothing } from './fingerprint.js'

const IS_OLDER = `EXISTS (SELECT 1 FROM idgen_store WHERE store_id = ?) AND NOT EXISTS (SELECT 1 FROM idgen_sequence
  WHERE name = ? AND claimed >= CAST(? AS INTEGER) AND floor >= CAST(? AS INTEGER) AND revision >= CAST(? AS INTEGER))`

/**
 * A backup that is written over the embedded file takes on its identity. But it lacks the latest change, which
 * is noted in a small file beside it. The note never says more than has committed.
 */
export class LatestNote {
  readonly #path: string
  #uncommitted: Change | undefined

  constructor(databasePath: string) {
    this.#path = `${databasePath}-latest`
  }

  /** If the file is older than the latest change, a backup was written over it. It is marked as a copy, and so halts. */
  markIfOlder(file: SqliteFile): void {
    const text = orNothing(() => readFileSync(this.#path, 'utf8')) ?? ''
    const [checksum, ...note] = text.trim().split(' ')
    if (Number(checksum) !== digest(note.join(' '))) return
    const query = `SELECT (SELECT MAX(canary IS NOT 0) FROM idgen_sequence) AS has_unmarked WHERE ${IS_OLDER}`
    const [older] = file.query(query, note).rows
    if (older?.has_unmarked) file.query(`UPDATE idgen_sequence SET canary = 0 WHERE ${IS_OLDER}`, note)
    // An emptied table has nothing to halt, and what is registered next is no copy.
    if (older?.has_unmarked === null) this.#remove()
  }

  /** The note is written once the change has committed. */
  record(change: Change, file: SqliteFile): void {
    this.#uncommitted = change
    // This may be the change that ends a restore. If we crashed after its commit, the old note would halt the store again.
    if (file.isInTransaction) this.#remove()
    else this.endTransaction({ hasCommitted: true })
  }

  endTransaction({ hasCommitted }: { hasCommitted: boolean }): void {
    const change = this.#uncommitted
    this.#uncommitted = undefined
    if (!change || !hasCommitted) return
    const note = [change.member, change.name, change.claimed, change.floor, change.revision].join(' ')
    orNothing(() => {
      // It is written in place, so that a reader never finds it empty. The checksum shows a half-written one.
      const file = openSync(this.#path, constants.O_WRONLY | constants.O_CREAT)
      try {
        writeSync(file, `${digest(note)} ${note}`.padEnd(180))
      } finally {
        closeSync(file)
      }
    })
  }

  #remove(): void {
    orNothing(() => rmSync(this.#path))
  }
}
