/** Where in an ID a run of digits lies. */
export interface Field {
  at: number
  digits: number
}

/** Makes a flat string of `codes`, with the digits of `low` and `gene`, both below 2^31, in their fields. */
export type Stamp = (codes: number[], low: number, gene: number) => string

const stamps = new Map<string, Stamp>()

/**
 * One `String.fromCharCode` call with its arguments spelled out is the quickest way to a flat string. So the
 * call is compiled, once per layout. Its source holds only positions, never a user's text.
 */
export function stampFor(length: number, low: Field, gene: Field): Stamp {
  const key = `${length} ${low.at} ${low.digits} ${gene.at} ${gene.digits}`
  let stamp = stamps.get(key)
  if (!stamp) {
    const codes = Array.from({ length }, (_, index) => {
      return digitAt(index, low, 'low') ?? digitAt(index, gene, 'gene') ?? `codes[${index}]`
    })
    // oxlint-disable-next-line typescript/no-implied-eval
    stamp = new Function('codes', 'low', 'gene', `return String.fromCharCode(${codes.join()})`) as Stamp
    stamps.set(key, stamp)
  }
  return stamp
}

function digitAt(index: number, { at, digits }: Field, name: string): string | undefined {
  const power = at + digits - 1 - index
  return index >= at && power >= 0 ? `48 + ((${name} / ${10 ** power}) | 0) % 10` : undefined
}
