import { type Cipher, createCipheriv } from 'node:crypto'

/** The most numbers that one call of `permute` takes. */
export const BATCH = 1024

export const SCRAMBLE = 1
export const UNSCRAMBLE = -1
/** It is also the sign with which a round's result is added. */
type Direction = typeof SCRAMBLE | typeof UNSCRAMBLE

/** An AES block, as four 32-bit words. */
type Block = [number, number, number, number]

const ROUNDS = 10
const BLOCK_BYTES = 16

/** The input to AES for one round. All ciphers can use the same memory, because a round is synchronous. */
const blocks = new DataView(new ArrayBuffer(BATCH * BLOCK_BYTES))

/**
 * The permutation behind `{scrambled}`: FF1 of NIST SP 800-38G, with AES and no tweak. The letters P, Q and b below
 * are the standard's own.
 *
 * A number is split into a high and a low half. Each of ten rounds encrypts one half, and adds the result to the
 * other. Only halves below 2^30 are supported. A round then needs one AES block for each number, so a single call
 * of the cipher can do that round for a whole batch.
 */
export class Ff1 {
  /** How many numerals the high and the low half have. */
  readonly lengths: [number, number]
  /** How many values each half can take. */
  readonly sizes: [number, number]
  readonly #cipher: Cipher
  /** Q ends with the round's number, in the byte at this index, and then the half, in b bytes. */
  readonly #roundByte: number
  /** A round is the CBC-MAC of the blocks P and Q. P never changes, so it is encrypted only once. */
  readonly #encryptedP: Block

  /** `key` is in hex, and `length` is how many numerals a number has. */
  constructor(key: string, radix: number, length: number) {
    const highLength = Math.floor(length / 2)
    const lowLength = length - highLength
    this.lengths = [highLength, lowLength]
    this.sizes = [radix ** highLength, radix ** lowLength]
    this.#cipher = createCipheriv(`aes-${key.length * 4}-ecb`, Buffer.from(key, 'hex'), null)
    const halfBytes = Math.ceil(Math.ceil(lowLength * Math.log2(radix)) / 8)
    this.#roundByte = BLOCK_BYTES - 1 - halfBytes
    const p = Buffer.from([1, 2, 1, 0, 0, radix, ROUNDS, highLength, 0, 0, 0, length, 0, 0, 0, 0])
    const encrypted = this.#cipher.update(p)
    this.#encryptedP = [0, 4, 8, 12].map((at) => encrypted.readInt32BE(at)) as Block
  }

  /** Scrambles or unscrambles, in place, the first `count` numbers, given as their high and their low halves. */
  permute(halves: [Int32Array, Int32Array], count: number, direction: Direction): void {
    for (let step = 0; step < ROUNDS; step++) {
      const round = direction === SCRAMBLE ? step : ROUNDS - 1 - step
      const changed = round % 2 === 0 ? 0 : 1
      const unchanged = changed === 0 ? 1 : 0
      const encrypted = this.#encrypt(round, halves[unchanged], count)
      addBlocks(halves[changed], encrypted, count, this.sizes[changed], direction)
    }
  }

  /** Scrambles or unscrambles a single number. */
  one(number: bigint, direction: Direction): bigint {
    const lowSize = BigInt(this.sizes[1])
    const high = Int32Array.of(Number(number / lowSize))
    const low = Int32Array.of(Number(number % lowSize))
    this.permute([high, low], 1, direction)
    return BigInt(high[0] as number) * lowSize + BigInt(low[0] as number)
  }

  /** For each number, encrypts its block Q XORed with the encrypted P, which completes the CBC-MAC. */
  #encrypt(round: number, half: Int32Array, count: number): DataView {
    const words: Block = [...this.#encryptedP]
    const roundWord = Math.floor(this.#roundByte / 4) as 2 | 3
    const bytesAfterRound = 3 - (this.#roundByte % 4)
    words[roundWord] ^= round << (8 * bytesAfterRound)
    const [first, second, third, fourth] = words
    for (let index = 0; index < count; index++) {
      const at = index * BLOCK_BYTES
      blocks.setInt32(at, first)
      blocks.setInt32(at + 4, second)
      blocks.setInt32(at + 8, third)
      blocks.setInt32(at + 12, fourth ^ (half[index] as number))
    }
    const output = this.#cipher.update(new Uint8Array(blocks.buffer, 0, count * BLOCK_BYTES))
    return new DataView(output.buffer, output.byteOffset, output.length)
  }
}

/**
 * Adds the first 64 bits of each block to its number's half, or subtracts them, modulo `size`. A double cannot hold
 * 64 bits exactly and BigInt is slow, so they are taken 16 at a time, each piece with its weight modulo `size`.
 */
function addBlocks(half: Int32Array, encrypted: DataView, count: number, size: number, sign: number): void {
  const weight48 = 2 ** 48 % size
  const weight32 = 2 ** 32 % size
  const weight16 = 2 ** 16 % size
  for (let index = 0; index < count; index++) {
    const high = encrypted.getUint32(index * BLOCK_BYTES)
    const low = encrypted.getUint32(index * BLOCK_BYTES + 4)
    const value =
      (high >>> 16) * weight48 + (high & 0xffff) * weight32 + (low >>> 16) * weight16 + (low & 0xffff)
    const sum = (half[index] as number) + sign * value
    // Unlike `%`, this is never negative.
    half[index] = sum - Math.floor(sum / size) * size
  }
}

const ciphers = new Map<string, Ff1>()

/** Each cipher is made once and kept, so that AES is not set up again for every ID that is parsed. */
export function cipherFor(key: string, radix: number, length: number): Ff1 {
  const name = `${key} ${radix} ${length}`
  let cipher = ciphers.get(name)
  if (!cipher) {
    cipher = new Ff1(key, radix, length)
    ciphers.set(name, cipher)
  }
  return cipher
}

/** Whether this is an AES key of 128, 192 or 256 bits, in lower-case hex. */
export function isKey(text: string): boolean {
  return /^(?:[0-9a-f]{16}){2,4}$/.test(text)
}
