import { once } from 'node:events'
import { isatty } from 'node:tty'
import { createParser } from '../../admin/create-parser.js'
import { IdgenError } from '../../base/errors.js'
import type { OptionsOf } from '../../base/input/options.js'
import { PARSER_OPTIONS } from '../../config/options/declared.js'
import type { ParsedId } from '../../format/id-reader.js'
import type { Context } from '../context.js'
import { cellOf, exportFault, isHeader, readLines } from '../id-lines.js'
import { tell } from '../output.js'

export async function runParse(
  context: Context,
  flags: OptionsOf<typeof PARSER_OPTIONS>,
  ids: string[],
): Promise<number> {
  if (ids.length === 0 && isatty(0))
    throw new IdgenError('INVALID_INPUT', 'Give IDs as arguments, or as lines on stdin.')
  const { json, output } = context
  const parser = await createParser({ ...flags, ...context.store() })
  const place = ids.length > 0 ? 'argument' : 'line'
  let lineNumber = 0
  let parsed = 0
  let unreadable = 0
  /** Lines above the first ID that look like a header. With no ID below them, they are unreadable after all. */
  const headers: string[] = []
  if (!json && isatty(1))
    await output.write(`ID\tBUSINESS\tDATE\tNUMBER\tGENE${flags.shards ? '\tSHARD' : ''}\n`)
  for await (const lines of ids.length > 0 ? [ids] : readLines(process.stdin)) {
    let text = ''
    let complaints = ''
    for (const line of lines) {
      lineNumber++
      const cell = cellOf(line)
      if (place === 'line' && cell.trim() === '') continue
      const result = parser.tryParse(cell)
      if (typeof result === 'string') {
        const isAtTop = place === 'line' && parsed + unreadable === 0
        const fault = exportFault(cell)
        const complaint = `${place} ${lineNumber}: ${fault ?? result}`
        // The rest of the file would be the same.
        if (isAtTop && fault) throw new IdgenError('INVALID_INPUT', complaint)
        if (isAtTop && isHeader(cell) && headers.length < (headers[0]?.includes('"sep=') ? 2 : 1))
          headers.push(complaint)
        else {
          unreadable++
          complaints += `${complaint}\n`
        }
      } else {
        text += json ? `${parsed === 0 ? '[' : ','}\n${toJson(result)}` : toLine(result)
        parsed++
      }
    }
    if (complaints && !process.stderr.write(complaints)) await once(process.stderr, 'drain')
    await output.write(text)
  }
  if (json) await output.write(parsed === 0 ? '[]\n' : '\n]\n')
  if (headers.length > 0)
    tell(parsed + unreadable > 0 ? 'note: took the first line for a header.' : (headers.at(-1) as string))
  return unreadable > 0 || (parsed === 0 && headers.length > 0) ? 1 : 0
}

/** Much faster than JSON.stringify. An ID that has parsed has nothing to escape. */
function toJson({ id, business, date, number, gene, shard }: ParsedId): string {
  const rest = `"date":${date && `"${date}"`},"number":"${number}","gene":${gene}`
  return `{"id":"${id}","business":"${business}",${rest}${shard === undefined ? '' : `,"shard":${shard}`}}`
}

function toLine({ id, business, date, number, gene, shard }: ParsedId): string {
  return `${id}\t${business}\t${date ?? '-'}\t${number}\t${gene ?? '-'}${shard === undefined ? '' : `\t${shard}`}\n`
}
