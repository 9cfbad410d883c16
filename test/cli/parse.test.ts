import { expect, test } from 'vitest'
import { register } from '../../src/index.js'
import { cli, makeStore, newSqliteUrl } from '../support/fixtures.js'

const ID = 'SON20270102000000000070123'
const newStore = () =>
  makeStore(newSqliteUrl(), { SON: { geneMod: 1024 }, A: { numeric: true }, B: { numeric: true } })

test('gives the parts and the shard', async () => {
  const url = await newStore()
  expect(JSON.parse((await cli(`parse ${ID} --json --shards 32`, { url })).stdout)).toEqual([
    { id: ID, business: 'SON', date: '2027-01-02', number: '7', gene: 123, shard: 27 },
  ])
  expect(await cli(`parse ${ID} --shards 10`, { url })).toMatchObject({ code: 2, stdout: '' })
  await register({ url, business: 'C', format: '{biz}{seq}' })
  expect(await cli(`parse C1 ${ID} --shards 2`, { url })).toMatchObject({
    code: 1,
    lines: [expect.stringContaining(ID)],
  })
  expect((await cli('parse 42', { url })).stderr).toContain('--business')
  expect((await cli('parse 42 --business b', { url })).stdout).toBe('42\tB\t-\t42\t-\n')
})

test('reports each unreadable line and goes on', async () => {
  const input = `\ufeff${ID}\r\n\r\nnonsense\r${'x'.repeat(3_000_000)}\n  ${ID.toLowerCase()}`
  const { code, stdout, stderr } = await cli('parse --json', { url: await newStore(), input })
  expect([code, JSON.parse(stdout).length, stderr.match(/^line \d/gm)]).toEqual([1, 2, ['line 3', 'line 4']])
})

test('streams a million lines through a small heap', async () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=24' }
  const { code, lines } = await cli('parse', {
    url: await newStore(),
    input: `${ID}\n`.repeat(1_000_000),
    env,
  })
  expect([code, lines.length]).toEqual([0, 1_000_000])
})
