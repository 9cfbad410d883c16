import { dateDigits } from './calendar.js'
import type { Definition } from './definition.js'
import { type DatePattern, type Format, parseFormat } from './format.js'
import type { Frame } from './frames.js'
import { Gene, type UserId } from './gene.js'

const ZERO = 48
const LOW_DIGITS = 3
const MINUTE_MS = 60_000

/**
 * Turns numbers into IDs. It keeps the last ID as character codes and rewrites only what changes: the gene
 * and the three lowest digits. The rest, with its BigInt arithmetic, is laid out once per block of 1,000.
 *
 * A number is given as an offset from the base, and offsets must rise until the next `rebase`.
 */
export class Renderer {
  /** No ID is longer. */
  readonly maxLength: number
  readonly #definition: Definition
  readonly #format: Format
  readonly #genes: Gene
  readonly #datePattern: DatePattern | undefined
  readonly #now: () => number

  #base = 0n
  #codes: number[] = []
  #blockStart = 0
  #blockEnd = 0
  #lowAt = 0
  #lowDigits = 0
  #gene = 0
  #geneAt = 0
  readonly #geneDigits: number
  #date = ''
  #minuteStart = -Infinity

  constructor(definition: Definition, now: () => number) {
    this.#definition = definition
    this.#format = parseFormat(definition.format)
    this.#genes = new Gene(definition.name, definition.geneMod)
    this.#geneDigits = this.#format.geneDigits
    this.#datePattern = this.#format.parts.find((part) => part.kind === 'date')?.pattern
    this.#now = now
    this.prepare(0)
    this.#layOut(0)
    this.maxLength = this.#codes.length + Math.max(0, 19 - this.#format.seqDigits)
  }

  rebase(base: bigint): void {
    this.#base = base
    this.#blockEnd = 0
  }

  /** Sets the gene and today's date for the IDs that follow. Throws on a bad user id. */
  prepare(user: UserId | undefined): void {
    const gene = this.#genes.of(user)
    if (gene !== this.#gene) {
      this.#gene = gene
      writeDigits(this.#codes, this.#geneAt, this.#geneDigits, gene)
    }
    if (this.#datePattern === undefined) return
    // The clock is read every time: a timer would not fire in a loop that never yields.
    const sinceMinute = this.#now() - this.#minuteStart
    if (sinceMinute < 0 || sinceMinute >= MINUTE_MS) this.#readDate(this.#datePattern)
  }

  /** A flat string of its own, so that keeping one ID keeps nothing else alive. */
  render(offset: number): string {
    if (offset >= this.#blockEnd) this.#layOut(offset)
    writeDigits(this.#codes, this.#lowAt, this.#lowDigits, offset - this.#blockStart)
    return String.fromCharCode(...this.#codes)
  }

  /** Writes `count` framed IDs into `out` from `at`, and returns where they end. */
  write(out: Buffer, at: number, offset: number, count: number, stride: number, frame: Frame): number {
    for (let left = count; left > 0;) {
      const pattern = frame.before + this.render(offset) + frame.after
      const run = Math.min(left, Math.ceil((this.#blockEnd - offset) / stride))
      const end = at + run * pattern.length
      out.fill(pattern, at, end, 'latin1')
      const digits = this.#lowDigits
      let low = offset - this.#blockStart
      for (let place = at + frame.before.length + this.#lowAt; place < end; place += pattern.length) {
        writeDigits(out, place, digits, low)
        low += stride
      }
      at = end
      offset += run * stride
      left -= run
    }
    return at
  }

  /** Every zone's day starts on a whole minute, so a date holds for the rest of its minute. */
  #readDate(pattern: DatePattern): void {
    this.#minuteStart = Math.floor(this.#now() / MINUTE_MS) * MINUTE_MS
    this.#date = dateDigits(this.#minuteStart, this.#definition.timezone, pattern)
    this.#blockEnd = 0
  }

  #layOut(offset: number): void {
    let id = ''
    for (const part of this.#format.parts) {
      if (part.kind === 'text') id += part.text
      else if (part.kind === 'biz') id += this.#definition.name
      else if (part.kind === 'date') id += this.#date
      else if (part.kind === 'gene') {
        this.#geneAt = id.length
        id += String(this.#gene).padStart(part.digits, '0')
      } else {
        const digits = String(this.#base + BigInt(offset)).padStart(part.digits, '0')
        id += digits
        this.#lowDigits = Math.min(LOW_DIGITS, digits.length)
        this.#lowAt = id.length - this.#lowDigits
        this.#blockStart = offset - Number(digits.slice(-LOW_DIGITS))
        this.#blockEnd = this.#blockStart + 10 ** this.#lowDigits
      }
    }
    this.#codes.length = 0
    for (let index = 0; index < id.length; index++) this.#codes.push(id.charCodeAt(index))
  }
}

function writeDigits(target: number[] | Buffer, at: number, digits: number, value: number): void {
  let rest = value | 0
  for (let place = at + digits - 1; place >= at; place--) {
    const tens = (rest / 10) | 0
    target[place] = ZERO + rest - tens * 10
    rest = tens
  }
}
