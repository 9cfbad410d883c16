import { createHash } from 'node:crypto'
import { ByName, nameKey } from '../../base/input/business-name.js'
import { lastOf, overlaps, skip, usablePart } from '../../engine/run.js'
import type { Terms, Run } from '../../engine/source.js'
import type { SqliteFile } from '../../sql/sqlite/file.js'
import { fromWire, toWire } from '../wire.js'

/** The file breaks an invariant, so none of its stock can be trusted. */
export class BrokenStock extends Error {}

/** The segments and definitions in a reserve file. Call it within a transaction. */
export class Stock {
  readonly #sqlite: SqliteFile
  readonly #levels: ByName<number>

  /** `levels` is kept up to date with whatever is read or changed. */
  constructor(sqlite: SqliteFile, levels: ByName<number>) {
    this.#sqlite = sqlite
    this.#levels = levels
  }

  names(): string[] {
    return this.#sqlite.query('SELECT name FROM business').rows.map((row) => String(row.name))
  }

  rules(business: string): Terms | undefined {
    const text = this.#rulesText(business)
    try {
      return text === undefined ? undefined : fromWire<Terms>(text)
    } catch {
      throw new BrokenStock('it is corrupt')
    }
  }

  level(business: string): number {
    const [row] = this.#sqlite.query('SELECT SUM(count) AS level FROM segment WHERE business = ?', [
      business,
    ]).rows
    this.#levels.set(business, Number(row?.level))
    return Number(row?.level)
  }

  readLevels(): void {
    const { rows } = this.#sqlite.query('SELECT business, SUM(count) AS level FROM segment GROUP BY business')
    this.#levels.clear()
    for (const row of rows) this.#levels.set(String(row.business), Number(row.level))
  }

  /** Changes whenever another connection has written to the file. Each connection counts for itself. */
  version(): bigint {
    return this.#sqlite.query('PRAGMA data_version').rows[0]?.data_version as bigint
  }

  /** Records the latest word from the database, and drops what that rules out. */
  note({ definition, floor, revoked = [] }: Terms): void {
    const rules = { definition, floor, revoked }
    const text = toWire(rules)
    if (text === this.#rulesText(definition.name)) return
    // Under another key, these numbers would be IDs that the old key may have given.
    if ((this.rules(definition.name)?.definition.key ?? definition.key) !== definition.key)
      this.forget(definition.name)
    this.#sqlite.query('INSERT OR REPLACE INTO business VALUES (?, ?)', [definition.name, text])
    for (const run of this.#runs(definition.name)) {
      const usable = usablePart(run, rules)
      if (usable !== run) this.#replace(definition.name, run, usable)
    }
    this.level(definition.name)
  }

  /** Drops a business's stock, and takes none until the database gives word of it again. */
  forget(business: string): void {
    this.#sqlite.query('DELETE FROM segment WHERE business = ?', [business])
    this.#sqlite.query('DELETE FROM business WHERE name = ?', [business])
    this.#levels.delete(business)
  }

  /** Joins a run to its neighbours, so that draws are seldom cut short. */
  add(business: string, added: Run): void {
    const rules = this.rules(business)
    let run = rules && usablePart(added, rules)
    if (!run) return
    for (const other of this.#runs(business)) {
      if (other.member !== run.member || other.stride !== run.stride) continue
      if (overlaps(run, other)) throw new BrokenStock('it holds numbers twice')
      const [lower, upper]: [Run, Run] = other.first < run.first ? [other, run] : [run, other]
      if (lastOf(lower) + BigInt(run.stride) !== upper.first) continue
      this.#replace(business, other, undefined)
      run = { ...lower, count: lower.count + upper.count }
    }
    this.#insert(business, run)
    this.level(business)
  }

  /** Removes up to `count` of the oldest numbers. */
  draw(business: string, count: number): Run | undefined {
    const [oldest] = this.#runs(business)
    if (!oldest) return undefined
    this.#replace(business, oldest, skip(oldest, count))
    this.level(business)
    return { ...oldest, count: Math.min(count, oldest.count) }
  }

  #rulesText(business: string): string | undefined {
    const row = this.#sqlite.query('SELECT standing FROM business WHERE name = ?', [business]).rows[0]
    return row && String(row.standing)
  }

  #runs(business: string): Run[] {
    const { rows } = this.#sqlite.query('SELECT * FROM segment WHERE business = ? ORDER BY first', [business])
    return rows.map((row) => {
      const run = {
        first: row.first as bigint,
        count: Number(row.count),
        stride: Number(row.stride),
        member: String(row.member),
      }
      if (row.checksum !== checksum(business, run)) throw new BrokenStock('it is corrupt')
      return run
    })
  }

  #replace(business: string, run: Run, replacement: Run | undefined): void {
    this.#sqlite.query('DELETE FROM segment WHERE business = ? AND first = ?', [business, run.first])
    if (replacement) this.#insert(business, replacement)
  }

  #insert(business: string, run: Run): void {
    const values = [business, run.first, run.count, run.stride, run.member ?? '', checksum(business, run)]
    this.#sqlite.query('INSERT INTO segment VALUES (?, ?, ?, ?, ?, ?)', values)
  }
}

/** SQLite would not notice a flipped bit in a number, and the result would be somebody else's IDs. */
function checksum(business: string, { first, count, stride, member }: Run): string {
  const text = [nameKey(business), first, count, stride, member].join(' ')
  return createHash('sha256').update(text).digest('hex').slice(0, 16)
}
