import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { createParser, list } from '../src/index.js'
import { cli, makeStore, newMysqlUrl, newSqliteUrl, open, tempFolder, withMysql } from './support/fixtures.js'

test('piped, list keeps a business on one line', async () => {
  const description = 'Orders of every shop, '.repeat(6).trim()
  const { stdout } = await cli('list', { url: await makeStore(newSqliteUrl(), { SON: { description } }) })
  expect(stdout.trimEnd().split('\n')).toEqual([
    expect.stringMatching(/^BUSINESS/),
    expect.stringMatching(new RegExp(`^SON .*gene:4}  ${description}$`)),
  ])
})

test.each(['\u2011', '\u2013', '\u2014', '\u2212'])(
  'an ID whose hyphens have become %s is read',
  async (dash) => {
    const parser = await createParser({ businesses: { T: { format: 'T-{date}-{serial:4}' } } })
    expect(parser.parse(`T${dash}20270104${dash}0007`)).toMatchObject({ id: 'T-20270104-0007', number: '7' })
  },
)

test('a parser needs no key of a business that it does not parse', async () => {
  const file = join(tempFolder(), 'idgen.yaml')
  const lines = ['businesses:', "  A: { format: 'A{seq:4}' }", "  B: { format: 'B{scrambled:8}' }"]
  writeFileSync(file, [...lines, "  C: { format: 'C{scrambled:8}', key-file: missing.key }"].join('\n'))
  expect((await createParser({ file, business: 'a' })).parse('A0007').number).toBe('7')
  await expect(createParser({ file, business: 'B' })).rejects.toThrow(/without its key/)
  await expect(createParser({ file, business: 'C' })).rejects.toThrow(/missing\.key/)
})

test('an event can be written as JSON', async () => {
  const events = []
  const idgen = await open({ url: await makeStore(newSqliteUrl()), onEvent: (event) => events.push(event) })
  await idgen.next('N')
  await expect.poll(() => events).toContainEqual(expect.objectContaining({ type: 'claim', first: 1n }))
  expect(JSON.parse(JSON.stringify(events))).toContainEqual(
    expect.objectContaining({ first: '1', last: '10' }),
  )
})

withMysql("a test's fake clock", () => {
  test('does not hold up a connection that follows an earlier one', async () => {
    const url = await makeStore(newMysqlUrl())
    await list({ url })
    vi.useFakeTimers({ toFake: ['performance', 'hrtime'] })
    onTestFinished(() => void vi.useRealTimers())
    expect(await (await open({ url })).next('N')).toBe('1')
  })
})
