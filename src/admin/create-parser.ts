import { IdgenError } from '../base/errors.js'
import { ByName, toBusinessName, unknownBusiness } from '../base/input/business-name.js'
import { type Integer, toInteger } from '../base/input/integer.js'
import { firstGiven, splitUrls, type StoreOptions } from '../config/address.js'
import type { Definition } from '../format/definition.js'
import { formatOf } from '../format/format.js'
import { IdParser } from '../format/id-parser.js'
import type { Declared } from './shared/declared/entry.js'
import { loadBusinesses } from './shared/rows.js'

/** With `businesses` or `file`, it needs no database. */
export interface ParserOptions extends StoreOptions, Declared {
  /** Any business by default. */
  business?: string | undefined
  /** Adds each ID's shard out of this many, which must divide the gene's modulus. */
  shards?: Integer | undefined
  /** With no database: the narrower widths that each widened business has had, so that its old IDs parse. */
  pastDigits?: Record<string, number[]> | undefined
}

/** A parser for the IDs of registered or declared businesses. It claims nothing. */
export async function createParser(options: ParserOptions): Promise<IdParser> {
  const shards = options.shards === undefined ? undefined : toInteger(options.shards, '--shards', 1, 1e9)
  const name = options.business === undefined ? undefined : toBusinessName(options.business)
  const isOffline = options.businesses ?? options.file ?? options.pastDigits
  return new IdParser(await (isOffline ? declared : registered)(options, name), shards)
}

async function registered(options: ParserOptions, name: string | undefined): Promise<Definition[]> {
  // Any one member of a set has every definition.
  const urls = options.url === undefined ? [undefined] : splitUrls(options.url)
  const attempts = urls.map((url) => loadBusinesses({ ...options, url }, name ? [name] : []))
  const businesses = await Promise.any(attempts).catch((error: AggregateError) =>
    Promise.reject(error.errors[0]),
  )
  return businesses.map(([row]) => row)
}

async function declared(options: ParserOptions, name: string | undefined): Promise<Definition[]> {
  const store = firstGiven(options)
  if (store)
    throw new IdgenError('INVALID_INPUT', `Declared businesses need no database, so leave out ${store}.`)
  const { declareOffline } = await import('./shared/declared/offline.js')
  const businesses = await declareOffline(options, (definition) => {
    if (definition.key || !formatOf(definition).isScrambled) return definition
    throw new IdgenError(
      'INVALID_INPUT',
      'A scrambled ID cannot be read without its key.',
      'Give keyFile, with what `idgen key` prints.',
    )
  })
  const all = new ByName(businesses.map(({ definition }) => [definition.name, definition]))
  const find = (wanted: string): Definition => {
    const definition = all.get(wanted)
    if (definition) return definition
    throw unknownBusiness(wanted)
  }
  for (const [widened, widths] of Object.entries(options.pastDigits ?? {})) {
    const { width } = formatOf(find(widened)).number
    find(widened).pastDigits = [widths]
      .flat()
      .map((each) => toInteger(each, `A past width of ${widened}`, 1, width - 1))
  }
  return name ? [find(name)] : [...all.values()]
}
