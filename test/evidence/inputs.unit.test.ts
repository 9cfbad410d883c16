import { Readable } from 'node:stream'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { renderId, parseFormat } from '../../src/format/format.js'
import { advance, connect, doctor, register, registerSql } from '../../src/index.js'
import { code, makeStore, newSqliteUrl, nextOf } from '../support/unit-fixtures.js'
import { fileOf, makeTable } from './support.js'

const INVOICE = { format: 'INV/{seq:6}' }
const NUMERIC = { numeric: true }

async function adopt(settings, ids, others = {}) {
  const url = await makeStore(newSqliteUrl(), others)
  return register({ url, business: 'N', ...settings, ids })
}

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

test.each([
  ['a list', 'INV/000007\nINV/000042\nINV/000009\n'],
  ['Windows', '\ufeffid\r\n"INV/000007"\r\n"INV/000042"\r\n\r\n"INV/000009"'],
  ['UTF-16', utf16('INV/000007\r\nINV/000042\r\nINV/000009\r\n')],
  ['old Mac lines', 'INV/000007\rINV/000042\rINV/000009\r'],
  ['several columns', 'sep=;\nno;invoice;credits\n1;INV/000007;INV/000042\n999999;inv/000009;\n'],
  ['JSON', String.raw`[{"a":"INV\/000007"},{"log":"first\nINV/000042\tINV/000009"}]`],
  ['URLs', 'GET /pay/INV/000007.pdf\nGET /?q=%22INV%2F000042%22\nGET /?id=INV%2f000009'],
  ['a coloured log', '\u001b[32mINV/000007\u001b[0m\n发票INV/000042已付\ninvoice_INV/000009: paid'],
  ['longer tokens', 'INV/000007 XINV/900000 INV/000042 1INV/900000 INV/000009'],
  ['Latin-1', Buffer.from('Müller INV/000007\n§ÿINV/000042 à INV/000009', 'latin1')],
  ['a log that a crash left NULs in', `INV/000007\n${'\0'.repeat(9000)}INV/000042\nINV/000009\0\0`],
  ['a fixed-width export', 'INV/000007\0,a\nINV/000042\0,b\nINV/000009\0,c'],
  ['what grep has coloured', 'INV/000007 \u001b[01;31m\u001b[KINV/000042\u001b[m\u001b[K INV/000009'],
])('finds each ID in %s', async (_, content) => {
  expect(await adopt(INVOICE, fileOf(content))).toMatchObject({ next: '43', idsRead: 3, unread: 0 })
})

test.each([',', '/', String.raw`\n`, "'),('"])(
  'reads one long line, joined by %s, cut anywhere',
  async (glue) => {
    const ids = Array.from({ length: 9000 }, (_, at) => String.raw`INV\/${String(at + 1).padStart(6, '0')}`)
    const text = `${ids.join(glue)}\nINV/12`
    const chunks = text.match(/[^]{1,997}/g).map((chunk) => Buffer.from(chunk))
    expect(await adopt(INVOICE, Readable.from(chunks))).toMatchObject({
      next: '9001',
      idsRead: 9000,
      unread: 1,
      firstUnread: { place: 'the input, line 2', text: 'INV/12' },
    })
  },
)

test('takes lines from any iterable, and text from a stream that cuts an ID in two', async () => {
  const lines = ['INV/000007', 'INV/000042']
  const halves = ['INV/000007\nINV/00', '0042']
  const inputs = [
    [lines],
    new Set(lines),
    Readable.from(lines),
    Readable.from(halves, { objectMode: false }).setEncoding('utf8'),
    Readable.toWeb(Readable.from(halves)),
    lines.map((line) => fileOf(line)),
  ]
  for (const ids of inputs) expect(await adopt(INVOICE, ids)).toMatchObject({ next: '43', idsRead: 2 })
})

test.each([
  ['an empty file', () => fileOf(''), /no ID of N.* It is empty/],
  ['a header alone', () => fileOf('id\n'), /no ID of N.* starts with "id"/],
  [
    'a compressed file beside a good one',
    () => [fileOf('INV/000001'), fileOf(gzipSync('INV/000009'))],
    /binary data/,
  ],
  ['a missing file', () => 'nope.csv', /Cannot read nope.csv/],
  ['an empty list', () => [], /empty list/],
  ['rows in place of lines', () => [[{ id: 'INV/000001' }]], /not text/],
])('refuses %s', async (_, makeIds, message) => {
  const error = await adopt(INVOICE, makeIds()).catch((thrown) => thrown)
  expect(error).toMatchObject({ code: 'INVALID_INPUT', message: expect.stringMatching(message) })
})

test.each([
  ['1.2E+15', /line 2: A spreadsheet has rounded/],
  ['"1,000"', /thousands separators/],
  ['1.000', /thousands separators/],
  ['1\u202f000', /thousands separators/],
  ['1000,ann', /several columns/],
])('a bare number written as %s is refused, not passed over', async (line, message) => {
  await expect(adopt(NUMERIC, [['999', line]])).rejects.toThrow(message)
})

test('a bare number counts only as a whole cell, even if it has been kept as a number', async () => {
  const lines = ['order id', '="000042"', '57.0', 'Total 9000', '-800', '']
  expect(await adopt({ format: '{seq:6}' }, [lines])).toMatchObject({ next: '58', idsRead: 2, unread: 2 })
  expect(await adopt(NUMERIC, [['000042', '7']])).toMatchObject({ next: '43', unread: 0 })
})

test('an ID with no letter is not found inside a UUID, a date or an address', async () => {
  const lines = ['123e4567-2027-90-42d3', 'at 2027-12-31 from 10.2027-99', 'invoice-2027-07.pdf']
  expect(await adopt({ format: '{date:yyyy}-{seq:2}' }, [lines])).toMatchObject({ next: '8', idsRead: 1 })
})

test("another business's longer ID is not read as one's own", async () => {
  const format = '{biz}-{seq:4}'
  const others = { 'EU-N': { format }, LINE: { format: 'N-{seq:4}-{gene:1}', allowOverlap: true } }
  expect((await adopt({ format }, [['N-0007 EU-N-0900 N-0800-1']], others)).next).toBe('8')
})

test('a gene over the modulus counts, and a wrong check character or date does not', async () => {
  const format = parseFormat('N{date}{seq:4}{gene:2}{check}')
  const idOf = (number, day) => renderId(format, { name: 'N', day, number, gene: 99 })
  const mistyped = idOf(900n, '2026-01-01').replace('0900', '0901')
  const ids = [[idOf(7n, '2026-01-01'), idOf(800n, '2026-02-30'), mistyped]]
  expect(await adopt({ format: format.text, geneMod: 16 }, ids)).toMatchObject({ next: '8', unread: 2 })
})

test('refuses what it would otherwise have to ignore', async () => {
  const url = await makeStore(newSqliteUrl())
  const ids = [['5']]
  const calls = [
    () => register({ url, business: 'M', force: true }),
    () => register({ url, business: 'M', format: 'M{scrambled:6}', newKey: true, ids: [['M123456']] }),
    () => advance({ url, business: 'N', to: 9, ids }),
    () => doctor({ url, business: 'N' }),
    async () => registerSql({ business: 'M', numeric: true, ids }),
  ]
  for (const call of calls) await expect(call()).rejects.toMatchObject(code('INVALID_INPUT'))
  expect(await nextOf(url)).toBe('1')
})

const NUMBERS = ['{seq}', '{seq:5}', '{seq:19}', '{serial:5}', '{scrambled:6}', '{scrambled:5:base32}']
const formats = fc
  .tuple(
    fc.constantFrom('', '{biz}', '7', 'X/', '#'),
    fc.constantFrom('', '{date}', '{date:yy}', '{date:yyyy-MM-dd}', '{date:yyMM}-'),
    fc.constantFrom(...NUMBERS),
    fc.constantFrom('', '{gene:2}', '.{gene:1}', 'Z'),
    fc.constantFrom('', '{check}'),
  )
  .filter(([, date, number]) => date !== '' || !number.includes('serial'))
  .map((parts) => parts.join(''))

test('whatever the format and the order, the next IDs are none of those that were issued', async () => {
  const keyFile = fileOf('ab'.repeat(16))
  const takeFrom = async (url, format, count) => {
    const idgen = await connect({ url })
    const ids = await (await idgen.business('N')).take(count, format.includes('gene') ? 3 : undefined)
    await idgen.close()
    return ids
  }
  const order = fc.uniqueArray(fc.nat(119), { minLength: 1, maxLength: 30 })
  const property = fc.asyncProperty(formats, order, fc.boolean(), async (format, picks, isColumn) => {
    const settings = { format, step: 1, ...(format.includes('scrambled') && { keyFile }) }
    const all = await takeFrom(await makeStore(newSqliteUrl(), { N: settings }), format, 120)
    const issued = picks.map((pick) => all[pick])
    const url = await makeStore(newSqliteUrl(), {})
    if (isColumn) await makeTable(url, 'TEXT', issued)
    const evidence = isColumn ? { above: 't.id' } : { ids: [issued] }
    const result = await register({ url, business: 'N', ...settings, ...evidence })
    expect(result).toMatchObject({ idsRead: issued.length, next: String(Math.max(...picks) + 2) })
    expect((await takeFrom(url, format, 120)).filter((id) => issued.includes(id))).toEqual([])
  })
  await fc.assert(property, { seed: 21, numRuns: 100 })
}, 120_000)
