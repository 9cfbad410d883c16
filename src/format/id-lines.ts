import { getBOMEncoding } from '../base/decode.js'

/** Longer than any ID. */
const MAX_LINE = 4096

/**
 * Gives the input's lines, a chunk at a time. Node's readline is too slow, and would keep a line of any length. Here
 * the start of a long line goes to `shorten`, which returns what to keep of it.
 */
export async function* readLines(
  input: AsyncIterable<Uint8Array>,
  shorten = (start: string): string => start.slice(0, MAX_LINE),
): AsyncGenerator<string[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  let rest = ''
  for await (const chunk of input) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8')
    // A CR at the very end may be half of a CRLF, so it waits for the next chunk.
    const lines = (rest + decoder.decode(chunk, { stream: true })).split(/\n|\r(?!\n|$)/)
    rest = lines.pop() ?? ''
    yield lines
    if (rest.length > MAX_LINE) rest = shorten(rest)
  }
  yield [rest]
}

/** The cell of a one-column export, without its quotes, Excel's `="..."` or `'`, or empty cells after it. */
export function cellOf(line: string): string {
  if (!/["',;]/.test(line)) return line
  return /^[\s"'=]*([^\s"',;=][^"',;]*|)(?:["',;][\s"',;]*)?$/.exec(line)?.[1] ?? line
}

/** Whether a cell looks like what an export puts above its first ID: a column's name, or Excel's `sep=` line. */
export function isHeader(cell: string): boolean {
  return /^[\p{L}_#][\p{L}\p{M}\s_.#()=-]*\d?\s*$/u.test(cell)
}

/** Why a cell cannot be read as an ID, if the cause is the way that it was exported. */
export function exportFault(cell: string): string | undefined {
  if (/^\s*\d(?:[.,]\d+)?E\+\d+\s*$/i.test(cell))
    return 'A spreadsheet has rounded this ID as a number, and its digits are lost. Export the column as text.'
  if (/^[\s"]*\d{1,3}([,.'’\p{Zs}]\d{3})+([.,]0+)?[\s"]*$/u.test(cell))
    return 'This has thousands separators, or several columns. Export one column, as text.'
  const [separator] = /[,;\t|]/.exec(cell.trim()) ?? []
  if (!separator) return undefined
  const delimiterFlag = separator === '\t' ? '' : ` -d'${separator}'`
  return `This line has several columns. Give the column of IDs alone, as with \`cut${delimiterFlag} -f1\`.`
}
