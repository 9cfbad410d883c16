// For IDs that are stored in an integer column, as with `--above`.
import { isoDay } from './calendar.js'
import type { Definition } from './definition.js'
import { type Format, formatOf, isAllDigits, partOf, renderPieces } from './format.js'

/** The first and the last number whose ID, as an integer, lies from `least` to `most` for every user from today on. */
export function numbersBetween(
  definition: Definition,
  least: bigint,
  most: bigint,
): { first: bigint; last: bigint } {
  const format = formatOf(definition)
  const idOf = (
    number: bigint,
    { day, gene, check }: { day: string; gene: number; check: string },
  ): bigint => {
    const pieces = renderPieces(format, { name: definition.name, day, number, gene })
    if (partOf(format.parts, 'check')) pieces[pieces.length - 1] = check
    return BigInt(pieces.join(''))
  }
  // A number has many possible IDs. These give the lowest and the highest of them.
  const lowest = { day: isoDay(Date.now(), definition.timezone), gene: 0, check: '0' }
  const highest = { day: '9999-12-31', gene: (definition.geneMod ?? 1) - 1, check: '9' }
  const first = firstNumberWhere(format, (number) => idOf(number, lowest) >= least)
  const firstTooHigh = firstNumberWhere(format, (number) => idOf(number, highest) > most)
  return { first, last: firstTooHigh - 1n }
}

/** A binary search, for a test that stays true once it is. Returns one past the ceiling if no number passes. */
function firstNumberWhere({ ceiling }: Format, passes: (number: bigint) => boolean): bigint {
  let low = 1n
  let high = ceiling + 1n
  while (low < high) {
    const middle = (low + high) / 2n
    if (passes(middle)) high = middle
    else low = middle + 1n
  }
  return low
}

/** Why a format's IDs would not stay unique and in order if stored as integers. Undefined if they would. */
export function whyNotIntegers(format: Format): string | undefined {
  if (format.number.token !== 'seq') return `{${format.number.token}} does not count upwards`
  if (!isAllDigits(format)) return 'its IDs are not all digits'
  if (format.number.width === 0 && format.parts[0] !== format.number)
    return 'an unpadded {seq} has to come first, or two IDs could be one integer'
  return undefined
}
