import { IdgenError, quoted } from '../errors.js'
import { MAX_NUMBER, smallest } from '../input/integer.js'

export const DEFAULT_FORMAT = '{biz}{date}{seq:11}{gene:4}'
export const NUMERIC_FORMAT = '{seq}'

const DATE_PATTERNS = ['yyyyMMdd', 'yyMMdd', 'yyyyMM', 'yyyy'] as const
const MAX_LENGTH = 128
const MAX_SEQ_DIGITS = 32
const MAX_GENE_DIGITS = 9

export type DatePattern = (typeof DATE_PATTERNS)[number]

export type Part =
  | { kind: 'text'; text: string }
  | { kind: 'biz' }
  | { kind: 'date'; pattern: DatePattern }
  /** 0 digits means unpadded. */
  | { kind: 'seq'; digits: number }
  | { kind: 'gene'; digits: number }

export interface Format {
  /** The one spelling that is stored and compared. */
  text: string
  parts: Part[]
  seqDigits: number
  /** 0 without a gene. */
  geneDigits: number
  /** The largest number that the format holds. */
  ceiling: bigint
}

/**
 * Reads a format. Every part but the single `{seq}` has a fixed width, so an ID's length fixes where its
 * number lies, and two numbers can never render alike.
 */
export function parseFormat(source: string): Format {
  const fail = (problem: string): never => {
    throw new IdgenError(
      'INVALID_INPUT',
      `The format ${quoted(source)} ${problem}.`,
      `An example is ${DEFAULT_FORMAT}.`,
    )
  }
  const trimmed = String(source).trim()
  if (trimmed.length > MAX_LENGTH) fail(`is longer than ${MAX_LENGTH} characters`)
  const parts = (trimmed.match(/\{[^{}]*\}|[\w.-]+|./gsu) ?? []).map((piece) => parsePart(piece, fail))
  const count = (kind: Part['kind']): number => parts.filter((part) => part.kind === kind).length
  if (count('seq') !== 1) fail('needs exactly one {seq} or {seq:N}, or two numbers could render alike')
  if (count('date') > 1 || count('gene') > 1) fail('may have only one {date} and one {gene:N}')

  const seqDigits = parts.find((part) => part.kind === 'seq')?.digits ?? 0
  return {
    text: parts.map(spell).join(''),
    parts,
    seqDigits,
    geneDigits: parts.find((part) => part.kind === 'gene')?.digits ?? 0,
    ceiling: seqDigits ? ceilingOfDigits(seqDigits) : MAX_NUMBER,
  }
}

export function ceilingOfDigits(digits: number): bigint {
  return smallest(10n ** BigInt(digits) - 1n, MAX_NUMBER)
}

/** Whether `after` differs from `before` only by a wider `{seq:N}`. */
export function isWidening(before: Format, after: Format): boolean {
  const widened = before.text.replace(`{seq:${before.seqDigits}}`, `{seq:${after.seqDigits}}`)
  return after.seqDigits > before.seqDigits && widened === after.text
}

function parsePart(piece: string, fail: (problem: string) => never): Part {
  if (/^[\w.-]+$/.test(piece)) return { kind: 'text', text: piece }
  const token = /^\{\s*(\w+)\s*(?::\s*(\w*)\s*)?\}$/.exec(piece)
  if (!token)
    return fail(`has ${quoted(piece)}, but only tokens, letters, digits, "-", "_" and "." may appear`)
  const argument = token[2]
  const digits = (max: number): number => {
    const width = /^\d+$/.test(argument ?? '') ? Number(argument) : 0
    return width >= 1 && width <= max ? width : fail(`needs a width from 1 to ${max} in ${piece}`)
  }
  const kind = token[1]?.toLowerCase()
  if (kind === 'biz' && argument === undefined) return { kind }
  if (kind === 'seq') return { kind, digits: argument === undefined ? 0 : digits(MAX_SEQ_DIGITS) }
  if (kind === 'gene') return { kind, digits: digits(MAX_GENE_DIGITS) }
  if (kind !== 'date') return fail(`has the unknown token ${piece}`)
  const pattern = DATE_PATTERNS.find(
    (known) => known.toLowerCase() === (argument ?? 'yyyyMMdd').toLowerCase(),
  )
  return pattern ? { kind, pattern } : fail(`has ${piece}, but the dates are ${DATE_PATTERNS.join(', ')}`)
}

function spell(part: Part): string {
  if (part.kind === 'text') return part.text
  if (part.kind === 'biz') return '{biz}'
  if (part.kind === 'date') return part.pattern === 'yyyyMMdd' ? '{date}' : `{date:${part.pattern}}`
  return part.digits ? `{${part.kind}:${part.digits}}` : '{seq}'
}
