import { IdgenError } from '../base/errors.js'
import { toStandardBase32 } from './alphabets.js'
import { checkCharacter } from './check.js'
import { stemOf } from './collision-key.js'
import type { Readable } from './definition.js'
import { type Format, formatOf, partOf } from './format.js'
import { suitedShardCounts } from './gene.js'
import { type Part, shapeOf } from './tokens.js'

/** An ID, taken apart. */
export interface ParsedId {
  id: string
  business: string
  /** `2027-01-02`, or as much of it as the format holds. */
  date: string | null
  /** A string, since it may be past 2^53. Under `{serial}`, it is the serial within the period. */
  number: string
  gene: number | null
  /** The gene mod the shard count, if one was given. */
  shard?: number
}

/** What `read` returns for an ID that has the right shape, but the wrong check character. */
export const MISTYPED = 'mistyped'

const MAX_REMEMBERED_DATES = 20_000

/** Takes apart the IDs of one business, with a regular expression that has a group for each part of the format. */
export class IdReader {
  /** The text that all its IDs start with, in lower case. */
  readonly stem: string
  readonly definition: Readable
  readonly #format: Format
  readonly #shards: number | undefined
  /** The number of the group that holds each kind of part, or 0 if the format has no such part. */
  readonly #groupOf: Record<'number' | 'date' | 'gene' | 'check', number>
  /** Checking a date is slow, and the IDs in a file have few different ones, so the results are kept. */
  readonly #dates = new Map<string, string | undefined>()
  /** Compiled on first use, since a parser may have thousands of readers and need only one. */
  #expression: RegExp | undefined

  constructor(definition: Readable, shards: number | undefined) {
    this.#format = formatOf(definition)
    this.stem = stemOf(definition)
    this.#shards = shards
    this.definition = definition
    const groupOf = (kind: Part['kind']): number =>
      this.#format.parts.findIndex((part) => part.kind === kind) + 1
    this.#groupOf = {
      number: groupOf('number'),
      date: groupOf('date'),
      gene: groupOf('gene'),
      check: groupOf('check'),
    }
  }

  /** Undefined if the text cannot be an ID of this business. */
  read(text: string): ParsedId | typeof MISTYPED | undefined {
    this.#expression ??= this.#compile()
    const groups: string[] | null = this.#expression.exec(text)
    if (!groups) return undefined
    const { parts, number: numberPart } = this.#format
    const groupOf = this.#groupOf
    let id = text
    if (numberPart.radix === 32) {
      this.#correctBase32(groups)
      id = this.#standardId(groups)
    }
    if (groupOf.check && groups[groupOf.check] !== checkCharacter(parts, groups.slice(1, -1))) return MISTYPED
    const number = numberPart.read?.(groups[groupOf.number] as string, this.definition.key)
    const date = groupOf.date ? this.#readDate(groups[groupOf.date] as string) : null
    const gene = groupOf.gene ? Number(groups[groupOf.gene]) : null
    if (!number || date === undefined) return undefined
    if (gene !== null && gene >= (this.definition.geneMod ?? 0)) return undefined
    const parsed: ParsedId = { id, business: this.definition.name, date, number, gene }
    if (this.#shards === undefined || gene === null) return parsed
    refuseUnsuitedShards(this.definition, this.#shards)
    parsed.shard = gene % this.#shards
    return parsed
  }

  /** People type base32 IDs by hand, so the number and the check may be in lower case, or have O for 0. */
  #correctBase32(groups: string[]): void {
    const { number, check } = this.#groupOf
    groups[number] = toStandardBase32(groups[number] as string)
    if (check) groups[check] = toStandardBase32(groups[check] as string)
  }

  /** The ID as it was handed out, with its fixed text in the case that the format has. */
  #standardId(groups: string[]): string {
    const pieces = this.#format.parts.map((part, index) =>
      part.radix ? groups[index + 1] : shapeOf(part, this.definition.name),
    )
    return pieces.join('')
  }

  #readDate(text: string): string | undefined {
    if (this.#dates.size > MAX_REMEMBERED_DATES) this.#dates.clear()
    if (!this.#dates.has(text)) {
      const datePart = partOf(this.#format.parts, 'date')
      this.#dates.set(text, datePart?.read?.(text))
    }
    return this.#dates.get(text)
  }

  #compile(): RegExp {
    const groups = this.#format.parts.map((part) => `(${this.#patternOf(part)})`)
    return new RegExp(`^${groups.join('')}$`, 'i')
  }

  #patternOf(part: Part): string {
    const { name, pastDigits } = this.definition
    // U is the only letter that base32 neither has nor reads as a digit.
    const numeral = part.radix === 32 ? '[\\dA-TV-Z]' : '\\d'
    if (part.kind !== 'number') return shapeOf(part, name).replaceAll('.', '\\.').replace(/[?@]/g, numeral)
    // An unpadded number has 1 to 19 digits. IDs from before the number was widened have one of its past widths.
    const widths = [part.width || '1,19', ...pastDigits]
    return widths.map((width) => `${numeral}{${width}}`).join('|')
  }
}

/** Throws unless the gene of an ID is enough to find its user's shard, out of `shards`. */
export function refuseUnsuitedShards({ name, geneMod }: Readable, shards: number | undefined): void {
  if (shards === undefined || (geneMod !== null && geneMod % shards === 0)) return
  if (geneMod === null)
    throw new IdgenError('INVALID_INPUT', `The IDs of ${name} have no gene, so they name no shard.`)
  throw new IdgenError(
    'INVALID_INPUT',
    `${shards} shards do not divide the gene modulus of ${name}, ${geneMod}, so a gene would not give its user's shard.`,
    `These do: ${suitedShardCounts(geneMod).join(', ') || geneMod}.`,
  )
}
