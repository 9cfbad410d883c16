import { closeSync, constants, openSync, readFileSync, rmSync, writeSync } from 'node:fs'
import type { Change } from '../connection.js'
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

  /** Spoils the canaries of an older copy, as those of any other copy are. */
  expose(file: SqliteFile): void {
    const [check, ...note] =
      orNothing(() => readFileSync(this.#path, 'utf8'))
        ?.trim()
        .split(' ') ?? []
    if (Number(check) !== digest(note.join(' '))) return
    const [older] = file.query(
      `SELECT (SELECT MAX(canary IS NOT 0) FROM idgen_sequence) AS unspoiled WHERE ${IS_OLDER}`,
      note,
    ).rows
    if (older?.unspoiled) file.query(`UPDATE idgen_sequence SET canary = 0 WHERE ${IS_OLDER}`, note)
    // An emptied table has nothing to halt, and what is registered next is no copy.
    if (older?.unspoiled === null) this.#remove()
  }

  hear(change: Change, file: SqliteFile): void {
    this.#uncommitted = change
    // The change may be the one that ends a restore, and the old note would start that again.
    if (file.isInTransaction) this.#remove()
    else this.endTransaction(true)
  }

  endTransaction(hasCommitted: boolean): void {
    const change = this.#uncommitted
    this.#uncommitted = undefined
    if (!change || !hasCommitted) return
    const note = [change.member, change.name, change.claimed, change.floor, change.revision].join(' ')
    orNothing(() => {
      // In place, so that it is never empty for a moment. The digest exposes a torn read.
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
