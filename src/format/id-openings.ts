// An opening is the letters, or the `#`, that come before the digits of an ID. Text that has a format's opening and then
// a digit was probably meant as one of its IDs, however the rest has been spoiled.
import type { NamedFormat } from './definition.js'
import { formatOf } from './format.js'
import { ESCAPE } from './id-escapes.js'
import { shapeOf } from './tokens.js'

/** What may stand where an ID had punctuation. It cannot be a character that ends a field of CSV or JSON. */
const GAP = String.raw`(?:${ESCAPE}|(?!${ESCAPE})[^a-z\d,;|"'\t]){1,4}`
const TIMESTAMP = String.raw`(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d`
const OPENING = new RegExp(
  String.raw`(?:#(?:${GAP})?|(?:[a-z]+${GAP}){0,8}[a-z]*)(?=\d)(?!${TIMESTAMP})`,
  'iy',
)
const ALL_BUT_LETTERS = new RegExp(`${ESCAPE}|[^a-z]`, 'gi')

/** It is `inv` for `INV/{seq}` and for `{date}-INV-{seq}`, `#` for `#{seq}`, and undefined for `{date}-{seq}`. */
export function openingOf(business: NamedFormat): string | undefined {
  const shapes = formatOf(business).parts.map((part) => shapeOf(part, business.name) || '?')
  const [opening] = /(?:[a-z][^\d?@]*|^#[^a-z\d?@]*)(?=[\d?@])/i.exec(shapes.join('')) ?? []
  return opening && inStandardForm(opening)
}

/** The opening that starts at this place in the text. Undefined unless a digit soon follows it. */
export function openingAt(text: string, at: number): string | undefined {
  OPENING.lastIndex = at
  const [opening] = OPENING.exec(text) ?? []
  return opening && inStandardForm(opening)
}

function inStandardForm(opening: string): string {
  return opening.startsWith('#') ? '#' : opening.replace(ALL_BUT_LETTERS, '').toLowerCase()
}
