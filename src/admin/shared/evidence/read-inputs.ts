import { createReadStream } from 'node:fs'
import { Readable } from 'node:stream'
import { setImmediate } from 'node:timers/promises'
import { IdgenError, invalidOption, messageOf, quoted } from '../../../base/errors.js'
import type { EvidenceSettings, IdInput } from '../../../config/options/evidence.js'
import { cellOf, exportFault, isHeader, readLines } from '../../../format/id-lines.js'
import type { Tally } from './tally.js'

export const ADD_LOST =
  'If the IDs are of a business that a restored backup lacks, resume without them, and then add it with `idgen register NAME --lost`.'

const CHUNK_LENGTH = 65_536

/** Reads what `ids` gives. Each input must hold an ID, since one that holds none is the wrong file, or is compressed. */
export async function readInputs(ids: NonNullable<EvidenceSettings['ids']>, tally: Tally): Promise<void> {
  const inputs = (Array.isArray(ids) ? ids : [ids]) as IdInput[]
  if (inputs.length === 0) throw invalidOption('ids', (spell) => `${spell('ids')} is an empty list.`)
  for (const input of inputs) {
    const name = typeof input === 'string' ? input : 'the input'
    const before = tally.idsRead
    const firstLine = await readInput(input, name, tally)
    if (tally.idsRead > before) continue
    throw invalidOption(
      'ids',
      `There is no ID of ${tally.expected}, in ${name}.`,
      firstLine === undefined
        ? 'It is empty.'
        : `It starts with ${quoted(firstLine)}. If it is compressed, unpack it first. ${ADD_LOST}`,
    )
  }
}

/** Gives the first line that is not blank, for an error to show. */
async function readInput(input: IdInput, name: string, tally: Tally): Promise<string | undefined> {
  let lineNumber = 0
  let firstLine: string | undefined
  let isAtTop = true
  // A long line cannot be a single cell, so its start is enough to refuse it by.
  const shorten = tally.needsCells ? undefined : (start: string) => tally.addStart(start)
  for await (const lines of readLines(chunksOf(input, name), shorten)) {
    for (const line of lines) {
      lineNumber++
      const cell = tally.needsCells ? cellOf(line) : line
      // Passing over a spoiled number could leave the counter below it, as with 999 and then "1,000".
      const fault = tally.needsCells && /\D/.test(cell) && /\d/.test(cell) ? exportFault(cell) : undefined
      if (fault) throw invalidOption('ids', `${name}, line ${lineNumber}: ${fault}`)
      const hasId = tally.add(cell)
      if (!hasId && /^[\s"',;]*$/.test(cell)) continue
      firstLine ??= line.trim()
      isAtTop &&= !hasId && lineNumber <= 2 && line.split(/[,;\t|]/).every((each) => isHeading(cellOf(each)))
      if (!hasId && !isAtTop) tally.addUnread(`${name}, line ${lineNumber}`, line)
    }
    tally.flush()
  }
  return firstLine
}

function isHeading(cell: string): boolean {
  return cell.trim() === '' || isHeader(cell.trim())
}

async function* chunksOf(input: IdInput, name: string): AsyncGenerator<Uint8Array> {
  try {
    const source = typeof input === 'string' ? createReadStream(input) : input
    const isStream =
      source instanceof ReadableStream || (source instanceof Readable && !source.readableObjectMode)
    // A stream of text is cut anywhere, even inside an ID. Any other iterable gives whole lines.
    const ending = isStream ? '' : '\n'
    let text = ''
    for await (const item of source as AsyncIterable<unknown>) {
      if (item instanceof Uint8Array) yield item
      else if (typeof item === 'string') text += item + ending
      else throw new Error(`it gives a value of the type ${typeof item}, and not text`)
      if (text.length < CHUNK_LENGTH) continue
      yield Buffer.from(text)
      text = ''
      // Lines that are all in memory would otherwise keep every timer waiting until the last of them.
      await setImmediate()
    }
    yield Buffer.from(text)
  } catch (cause) {
    throw new IdgenError('INVALID_INPUT', `Cannot read ${name}: ${messageOf(cause)}.`, undefined, { cause })
  }
}
