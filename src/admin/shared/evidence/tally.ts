import { ByName } from '../../../base/input/business-name.js'
import type { Readable } from '../../../format/definition.js'
import { isReadable } from '../../../format/format.js'
import { cellReaderFor, fitsAnyNumber, IdFinder, unescaped } from '../../../format/id-finder.js'
import type { Match } from '../../../format/id-matcher.js'
import { readNumbers } from '../../../format/id-numbers.js'
import type { Shown } from './shown.js'

export interface TallyOptions {
  /** One business that `fitsAnyNumber`, or any that do not. */
  wanted: Readable[]
  /** The store's businesses. Their IDs are passed over whole, so that one of `eu-shop` is not read as one of `shop`. */
  others: Readable[]
  stride: number
  onProgress: ((idsRead: number) => void) | undefined
}

/** A line or a value that held no ID. */
export interface Unread {
  /** Such as `orders.csv:17` or `orders.id`. */
  place: string
  text: string
}

const MAX_EXAMPLE_LENGTH = 200
/** No ID is longer, even of a format that repeats the longest name as often as it can. */
const MAX_ID_LENGTH = 2048
/** How far before an ID the finder looks, to tell where a word begins. */
const LOOK_BEHIND = 32

/** Finds IDs in the text that it is given, and keeps only the highest numbers of each business. */
export class Tally {
  readonly shown: ByName<Shown> = new ByName()
  readonly wanted: Readable[]
  readonly stride: number
  /** Whether an ID has to be a whole cell, as the business fits any number. */
  readonly needsCells: boolean
  idsRead = 0
  unread = 0
  firstUnread: Unread | undefined
  readonly #onProgress: TallyOptions['onProgress']
  readonly #isWanted: Set<Readable>
  readonly #find: IdFinder['find']
  /** The IDs that have been found since the last `flush`. */
  readonly #pending = new Map<Readable, Match[]>()
  /** Whether the line in hand has had an ID, and where to go on in it if its start has been searched already. */
  #hasId = false
  #from = 0

  constructor({ wanted, others, stride, onProgress }: TallyOptions) {
    this.wanted = wanted
    this.stride = stride
    this.needsCells = wanted.some(fitsAnyNumber)
    this.#onProgress = onProgress
    this.#isWanted = new Set(wanted)
    this.#find = this.needsCells ? findWhole(wanted[0] as Readable) : findAnywhere(wanted, others)
  }

  /** Completes "... holds no ID of". */
  get expected(): string {
    const [only, second] = this.wanted
    return only && !second ? `${only.name}, whose format is ${only.format}` : 'any of the businesses'
  }

  /** Takes a line or a value, or the rest of one after `addStart`. It returns whether that held an ID. */
  add(line: string): boolean {
    const text = this.needsCells ? line.trim() : unescaped(line)
    this.#find(text, this.#from, text.length, this.#onId)
    const hasId = this.#hasId
    this.#hasId = false
    this.#from = 0
    return hasId
  }

  /** Takes the start of a line that is too long to keep. It returns the end, in which an ID may be unfinished. */
  addStart(start: string): string {
    const text = unescaped(start)
    const searched = this.#find(text, this.#from, text.length - MAX_ID_LENGTH, this.#onId)
    const cut = Math.max(0, searched - LOOK_BEHIND)
    this.#from = searched - cut
    return text.slice(cut)
  }

  addUnread(place: string, text: string): void {
    this.unread++
    this.firstUnread ??= { place, text: text.trim().slice(0, MAX_EXAMPLE_LENGTH) }
  }

  /** Takes a number that is known to have been used. */
  addNumber(business: Readable, number: bigint, id: string): void {
    this.#raise(this.#shownOf(business), number, id)
  }

  /** Counts the IDs that have been found. Call it after each batch of lines. */
  flush(): void {
    for (const [business, matches] of this.#pending) {
      let shown: Shown | undefined
      const before = this.idsRead
      readNumbers(business, matches, (number, { groups }) => {
        shown ??= this.#shownOf(business)
        this.#raise(shown, number, groups[0] as string)
        this.idsRead++
      })
      // These have the shape of an ID, but a number that no counter gives.
      this.unread += matches.length - (this.idsRead - before)
    }
    this.#pending.clear()
    this.#onProgress?.(this.idsRead)
  }

  readonly #onId = (match: Match): void => {
    const { business } = match
    if (!this.#isWanted.has(business)) return
    this.#hasId = true
    const matches = this.#pending.get(business)
    if (matches) matches.push(match)
    else this.#pending.set(business, [match])
  }

  #shownOf({ name }: Readable): Shown {
    return this.shown.ensure(name, () => {
      return { count: 0, highest: 0n, highestId: '', highestByShare: Array<bigint>(this.stride).fill(0n) }
    })
  }

  #raise(shown: Shown, number: bigint, id: string): void {
    shown.count++
    const share = this.stride === 1 ? 0 : Number(number % BigInt(this.stride))
    if (number <= (shown.highestByShare[share] as bigint)) return
    shown.highestByShare[share] = number
    if (number <= shown.highest) return
    shown.highest = number
    shown.highestId = id
  }
}

function findWhole(business: Readable): IdFinder['find'] {
  const readCell = cellReaderFor(business)
  return (text, from, to, onId) => {
    const match = from === 0 && to === text.length ? readCell(text) : undefined
    if (match) onId(match)
    return to
  }
}

function findAnywhere(wanted: Readable[], registered: Readable[]): IdFinder['find'] {
  const names = new ByName(wanted.map(({ name }) => [name, true]))
  const others = registered.filter(
    (each) => !names.has(each.name) && isReadable(each) && !fitsAnyNumber(each),
  )
  const finder = new IdFinder([...wanted, ...others])
  return finder.find.bind(finder)
}
