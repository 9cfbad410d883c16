import { stemOf } from './collision-key.js'
import type { NamedFormat, Readable } from './definition.js'
import { formatOf, isAllDigits, wideningsOf } from './format.js'
import { IdMatcher, type Match, type MatcherOptions, MISTYPED, WHOLE_TEXT } from './id-matcher.js'
import { shapeOf } from './tokens.js'

export type OnId = (match: Match) => void

/**
 * An ID is not part of a longer run of letters and digits. But it may follow one that ends an escape, as in `\n`,
 * `\u0022`, `%20` or the code that colours a terminal's text.
 */
const BEFORE = String.raw`(?<=^|[^a-z\d]|\\[nrt]|\\u[\da-f]{4}|\\x[\da-f]{2}|%[\da-f]{2}|\[[\d;]{0,16}m)`
const AFTER = String.raw`(?![a-z\d])`
/** An ID with no letter, such as 2027-0042, could also be a piece of a date, an IP address or a UUID. */
const LETTERLESS_EDGES = [
  String.raw`(?<!\d[-.]|[\da-f]{4}-)`,
  String.raw`${AFTER}(?![-.]\d|-[\da-f]{4})`,
] as const

/** How JSON and URLs write the punctuation that an ID can have. */
const ESCAPED_PUNCTUATION = /\\+\/|%2F|%23|%3A/gi

/** Finds the IDs of some businesses anywhere in a text. Each of them must have fixed text: see `fitsAnyNumber`. */
export class IdFinder {
  /** Matchers by the text that their IDs start with, so that a place is tried on a few businesses, not on thousands. */
  readonly #byStem = new Map<string, IdMatcher[]>()
  readonly #stemLengths: number[]
  /** Matches the first character of anything that could be an ID. */
  readonly #starts: RegExp

  constructor(businesses: Readable[]) {
    const openings = new Set<string>()
    for (const business of businesses) {
      const stem = stemOf(business)
      const matcher = matcherFor(business, hasLetter(business) ? ['', AFTER] : LETTERLESS_EDGES)
      this.#byStem.set(stem, [...(this.#byStem.get(stem) ?? []), matcher])
      const firstNumeral = formatOf(business).parts[0]?.radix === 32 ? '[a-z\\d]' : '\\d'
      openings.add(stem.charAt(0).replace('.', '\\.') || firstNumeral)
    }
    this.#stemLengths = [...new Set([...this.#byStem.keys()].map((stem) => stem.length))]
    this.#starts = new RegExp([...openings].map(startPattern).join('|'), 'gi')
  }

  /** Reports each ID that starts from `from` and before `to`. It returns the place from which to go on looking. */
  find(text: string, from: number, to: number, onId: OnId): number {
    const starts = this.#starts
    let next = from
    while (next < to) {
      starts.lastIndex = next
      if (!starts.test(text) || starts.lastIndex > to) return to
      const at = starts.lastIndex - 1
      next = at + Math.max(1, this.#reportLongest(text, at, onId))
    }
    return next
  }

  /** Where one business's ID is the beginning of another's, only the longer counts. It returns that length, or 0. */
  #reportLongest(text: string, at: number, onId: OnId): number {
    let longest = 0
    let found: Match[] | undefined
    for (const stemLength of this.#stemLengths) {
      const matchers = this.#byStem.get(text.slice(at, at + stemLength).toLowerCase())
      if (!matchers) continue
      for (const matcher of matchers) {
        const match = matcher.matchAt(text, at)
        if (match === undefined || match === MISTYPED) continue
        const { length } = match.groups[0] as string
        if (length > longest) found = [match]
        if (length === longest) found?.push(match)
        longest = Math.max(longest, length)
      }
    }
    found?.forEach(onId)
    return longest
  }
}

/** Whether nothing tells the business's IDs from the other numbers, or words, in a line. */
export function fitsAnyNumber(business: NamedFormat): boolean {
  const format = formatOf(business)
  return isAllDigits(format) || format.parts.every((part) => part.radix)
}

/** Gives a function that reads a whole cell as an ID of a business that `fitsAnyNumber`. */
export function cellReaderFor(business: Readable): (cell: string) => Match | undefined {
  const matcher = matcherFor(business, WHOLE_TEXT)
  const format = formatOf(business)
  const length = format.parts.map((part) => shapeOf(part, business.name)).join('').length
  return (cell) => {
    let match = matcher.matchAt(cell, 0)
    // Where an ID was kept as a number, it has lost the zeros at its start, and may have gained a fraction.
    if (!match && /^\d+(?:\.0+)?$/.test(cell))
      match = matcher.matchAt(cell.replace(/\.0+$/, '').padStart(length, '0'), 0)
    return match === MISTYPED ? undefined : match
  }
}

/** The text with `INV\/2027\/1` and `INV%2F2027%2F1` as `INV/2027/1`. */
export function unescaped(text: string): string {
  return text.replace(ESCAPED_PUNCTUATION, (escape) =>
    escape.startsWith('%') ? decodeURIComponent(escape) : '/',
  )
}

/** A restored backup may be from before the number was widened, so IDs of every wider width are read too. */
function matcherFor(business: Readable, edges: MatcherOptions['edges']): IdMatcher {
  const format = formatOf(business)
  return new IdMatcher(business, { edges, widest: format.number.width + wideningsOf(format).length })
}

function hasLetter(business: NamedFormat): boolean {
  return formatOf(business).parts.some((part) => /[a-z]/i.test(shapeOf(part, business.name)))
}

/** Punctuation can start an ID even straight after a word, as in `order#1001`. */
function startPattern(firstCharacter: string): string {
  return /[a-z\d]/.test(firstCharacter) ? `${BEFORE}${firstCharacter}` : firstCharacter
}
