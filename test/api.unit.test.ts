import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import * as library from '../src/index.js'
import { connectInMemory } from '../src/testing.js'
import { code, makeStore, newSqliteUrl, open, tempFolder } from './support/unit-fixtures.js'

const kit = { ...library }
const FUNCTIONS = Object.keys(kit).filter((name) => name !== 'IdgenError')
const failure = (call) =>
  (async () => call())().then(
    () => undefined,
    (error) => error,
  )

test.each(FUNCTIONS)('%s refuses an unknown option and a non-object, and repeats no value', async (name) => {
  for (const options of [{ pasword: 'secret' }, 'mysql://u:secret@h/d', null]) {
    const error = await failure(() => kit[name](options))
    expect(error).toBeInstanceOf(kit.IdgenError)
    expect(error.code).toBe('INVALID_INPUT')
    expect(error.message).not.toContain('secret')
  }
})

test.each([
  ['register', { business: 'X', timeZone: 'Asia/Shanghai' }, /no option "timeZone". Did you mean timezone\?/],
  ['register', { business: 'X', numeric: 'false' }, /numeric of register must be true or false/],
  ['register', { business: 'X', step: null }, /step of register must be a number/],
  ['register', {}, /not a business name/],
  ['readKey', {}, /not a business name/],
  ['connect', { timeout: 5 }, /Did you mean timeoutMs\?/],
  ['connect', { password: 1234 }, /must be a string or a function\.$/],
  ['connect', { ssl: {} }, /ssl is for MySQL/],
  ['connect', { token: 'x' }, /token is for the URL of a service/],
  ['connect', { host: 'db' }, /url or host, not both/],
  ['connect', { source: {} }, /claim and check/],
  ['capacity', { businesses: 'N' }, /array of strings/],
  ['capacity', { warnYears: 3 }, /no option "warnYears"/],
  ['serve', { connection: { hots: 'db' } }, /Did you mean host\?/],
  [
    'apply',
    { businesses: { X: { gene_mod: 4 } } },
    /businesses.X has no option "gene_mod". Did you mean geneMod\?/,
  ],
])('%s refuses %j', async (name, options, cause) => {
  const url = await makeStore(newSqliteUrl())
  await expect(kit[name]({ url, ...options })).rejects.toThrow(cause)
  expect(await kit.list({ url })).toHaveLength(1)
})

describe('with no database', () => {
  const businesses = {
    SON: { geneMod: 1024 },
    PAY: { format: 'P{seq:5}{gene:4}{check}', geneMod: 16, start: 7, max: 9 },
  }

  test('connectInMemory gives what a store would, and createParser reads it', async () => {
    const [memory, real] = [
      await connectInMemory({ businesses }),
      await open({ url: await makeStore(newSqliteUrl(), businesses) }),
    ]
    const use = async (idgen) => {
      const parent = await idgen.next('son', 1147)
      const children = await (await idgen.business('PAY')).take(3, { like: parent })
      return [
        parent,
        ...children,
        (await failure(() => idgen.next('PAY', 1))).code,
        (await failure(() => idgen.next('X'))).code,
      ]
    }
    const ids = await use(memory)
    expect(ids).toEqual(await use(real))
    const parser = await kit.createParser({ businesses, shards: 8 })
    expect(ids.slice(0, 2).map((id) => parser.parse(id))).toMatchObject([
      { business: 'SON', number: '1', gene: 123, shard: 3 },
      { business: 'PAY', number: '7', gene: 11, shard: 3 },
    ])
  })

  test('connectInMemory follows fake timers', async () => {
    vi.useFakeTimers({ now: new Date('2031-12-31T23:59Z') })
    onTestFinished(() => vi.useRealTimers())
    const idgen = await connectInMemory({
      businesses: { I: { format: '{date:yyyy}/{serial:3}', start: 40 } },
    })
    const first = await idgen.next('I')
    vi.setSystemTime(new Date('2032-01-01T00:00Z'))
    expect(first).toBe('2031/040')
    expect(await idgen.next('I')).toBe('2032/001')
  })

  test('a parser takes a file, needs the key of a scrambled format, and can be told of past widths', async () => {
    const file = join(tempFolder(), 'idgen.yaml')
    writeFileSync(join(file, '../c.key'), 'ab'.repeat(32))
    writeFileSync(
      file,
      "businesses:\n  C: { format: 'C{scrambled:8}', key-file: c.key }\n  W: { format: 'W{seq:6}' }",
    )
    const id = await (await connectInMemory({ file })).next('C')
    const parser = await kit.createParser({ file, pastDigits: { w: [4] } })
    expect(parser.parse(id).number).toBe('1')
    expect(parser.parse('W0012').number).toBe('12')
    await expect(kit.createParser({ businesses: { C: { format: 'C{scrambled:8}' } } })).rejects.toThrow(
      /without its key/,
    )
    await expect(kit.createParser({ file, url: 'sqlite:a.db' })).rejects.toMatchObject(code('INVALID_INPUT'))
  })
})
