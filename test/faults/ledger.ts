const PAGE_BITS = 2 ** 20

/** A bit for every number seen, so that hundreds of millions of IDs can be checked as they stream by. */
export class Ledger {
  count = 0
  highest = 0
  repeats = []
  #pages = new Map()

  add(number) {
    const key = Math.floor(number / PAGE_BITS)
    if (!this.#pages.has(key)) this.#pages.set(key, new Uint8Array(PAGE_BITS / 8))
    const page = this.#pages.get(key)
    const bit = number - key * PAGE_BITS
    if (page[bit >> 3] & (1 << (bit & 7)) && this.repeats.length < 10) this.repeats.push(number)
    page[bit >> 3] |= 1 << (bit & 7)
    this.count++
    if (number > this.highest) this.highest = number
  }

  /** Gives a function that takes chunks of one stream of lines. A last line that was cut short never counts. */
  reader() {
    let number = 0
    return (chunk) => {
      for (let index = 0; index < chunk.length; index++) {
        if (chunk[index] !== 10) number = number * 10 + chunk[index] - 48
        else {
          this.add(number)
          number = 0
        }
      }
    }
  }
}
