import { IdgenError, quoted } from '../errors.js'
import { MAX_NUMBER } from '../input/integer.js'
import { readDate } from './calendar.js'
import type { Definition } from './definition.js'
import { stem } from './footprint.js'
import { type DatePattern, type Format, parseFormat } from './format.js'
import { suitedShardCounts } from './gene.js'

export interface ParsedId {
  id: string
  business: string
  /** `2027-01-02`, or as much of it as the format holds. */
  date: string | null
  /** A string, since it may be past 2^53. */
  number: string
  gene: number | null
  /** The gene mod the shard count, if one was given. */
  shard?: number
}

const MAX_DIGITS = String(MAX_NUMBER)

/** Finds which of some businesses an ID belongs to, and takes it apart. */
export class IdParser {
  readonly #byStem = new Map<string, Reader[]>()
  readonly #stemLengths: number[]
  readonly #expected: string
  readonly #shards: number | undefined

  constructor(definitions: Definition[], shards?: number) {
    for (const definition of definitions) {
      const format = parseFormat(definition.format)
      const key = stem(definition.name, format)
      const readers = this.#byStem.get(key) ?? []
      readers.push(new Reader(definition, format, shards))
      this.#byStem.set(key, readers)
    }
    this.#stemLengths = [...new Set([...this.#byStem.keys()].map((key) => key.length))]
    this.#shards = shards
    const only = definitions.length === 1 ? definitions[0] : undefined
    if (only) refuseUnsuitedShards(only, shards)
    this.#expected = only ? `${only.name}, whose format is ${only.format}` : 'any registered business'
  }

  parse(text: string): ParsedId {
    const result = this.tryParse(text)
    if (typeof result === 'string') throw new IdgenError('INVALID_INPUT', result)
    return result
  }

  /** The parts, or else the reason as a string: throwing for each bad line of a big file is slow. */
  tryParse(text: string): ParsedId | string {
    const id = String(text).trim()
    let found: ParsedId | undefined
    for (const length of this.#stemLengths) {
      for (const reader of this.#byStem.get(id.slice(0, length).toLowerCase()) ?? []) {
        const parsed = length < id.length ? reader.read(id) : undefined
        if (parsed && found) {
          return `${quoted(id)} fits both ${found.business} and ${parsed.business}. Choose with --business.`
        }
        found ??= parsed
      }
    }
    if (found?.gene === null && this.#shards) return `${quoted(id)} has no gene, so it names no shard.`
    return found ?? `${quoted(id)} is not an ID of ${this.#expected}.`
  }
}

class Reader {
  readonly #definition: Definition
  readonly #format: Format
  readonly #datePattern: DatePattern | undefined
  readonly #shards: number | undefined
  readonly #dates = new Map<string, string | undefined>()
  #expression: RegExp | undefined

  constructor(definition: Definition, format: Format, shards: number | undefined) {
    this.#shards = shards
    this.#definition = definition
    this.#format = format
    this.#datePattern = format.parts.find((part) => part.kind === 'date')?.pattern
  }

  read(id: string): ParsedId | undefined {
    const groups = (this.#expression ??= this.#compile()).exec(id)?.groups
    if (!groups?.seq) return undefined
    const number = groups.seq.replace(/^0+/, '')
    const date = groups.date === undefined ? null : this.#date(groups.date)
    const gene = groups.gene === undefined ? null : Number(groups.gene)
    const tooLarge = number.length > 19 || (number.length === 19 && number > MAX_DIGITS)
    if (!number || tooLarge || date === undefined) return undefined
    if (gene !== null && gene >= (this.#definition.geneMod ?? 0)) return undefined
    const parsed: ParsedId = { id, business: this.#definition.name, date, number, gene }
    if (this.#shards === undefined || gene === null) return parsed
    refuseUnsuitedShards(this.#definition, this.#shards)
    parsed.shard = gene % this.#shards
    return parsed
  }

  #date(digits: string): string | undefined {
    if (!this.#dates.has(digits) && this.#datePattern) {
      if (this.#dates.size > 20_000) this.#dates.clear()
      this.#dates.set(digits, readDate(digits, this.#datePattern))
    }
    return this.#dates.get(digits)
  }

  #compile(): RegExp {
    const { name, pastDigits } = this.#definition
    const pieces = this.#format.parts.map((part) => {
      if (part.kind === 'date') return `(?<date>\\d{${part.pattern.length}})`
      if (part.kind === 'gene') return `(?<gene>\\d{${part.digits}})`
      if (part.kind !== 'seq') return (part.kind === 'biz' ? name : part.text).replaceAll('.', '\\.')
      const widths = [part.digits, ...pastDigits].map((digits) => `\\d{${digits}}`)
      return `(?<seq>${part.digits ? widths.join('|') : '[1-9]\\d{0,18}'})`
    })
    return new RegExp(`^${pieces.join('')}$`, 'i')
  }
}

function refuseUnsuitedShards({ name, geneMod }: Definition, shards: number | undefined): void {
  if (shards === undefined || (geneMod !== null && geneMod % shards === 0)) return
  if (geneMod === null)
    throw new IdgenError('INVALID_INPUT', `The IDs of ${name} have no gene, so they name no shard.`)
  throw new IdgenError(
    'INVALID_INPUT',
    `${shards} shards do not divide the gene modulus of ${name}, ${geneMod}, so a gene would not give its user's shard.`,
    `These do: ${suitedShardCounts(geneMod).join(', ') || geneMod}.`,
  )
}
