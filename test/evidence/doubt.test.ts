import { expect, test } from 'vitest'
import { failure } from '../support/failure.js'
import { cli, makeStore, newSqliteUrl, nextOf, query } from '../support/fixtures.js'
import * as staged from '../support/staged.js'
import { fileOf, paste } from './support.js'

test('IDs that fit two businesses are refused until just one of them is named', async () => {
  const twin = { format: 'T-{seq}', allowOverlap: true }
  const url = await makeStore(newSqliteUrl(), { A: twin, B: twin, C: { ...twin, format: 'T-{seq:9}' } })
  await query(url, staged.haltedAt(5))
  const file = fileOf(['T-900000000'])
  for (const command of [['resume'], ['resume', 'A', 'C'], ['doctor']]) {
    const run = await cli([...command, '--ids', file], { url })
    expect(run).toMatchObject(failure(2, /line 1: "T-900000000" fits both A and [BC]\./))
  }
  expect((await cli(['resume', 'B', '--ids', file], { url })).code).toBe(0)
  expect(Number(await nextOf(url, 'A'))).toBe(1)
  expect(Number(await nextOf(url, 'B'))).toBeGreaterThan(900_000_000)
})

test('doubt stops a consecutive business until it is forced, and a clean log draws no complaint', async () => {
  const url = await makeStore(newSqliteUrl(), { N: { format: 'N-{seq}', consecutive: true } })
  const clean = await cli(['advance', 'N', '--ids', fileOf(['12:00:00 started', 'N-7', 'N-3'])], { url })
  expect(clean.stdout).toMatch(/^Read 2 IDs; the highest is N-7 \(.*, line 2\)\.$/m)
  expect(clean.stdout).not.toMatch(/could not/i)
  const stopped = await cli(['advance', 'N', '--ids', fileOf(['N-9', 'N-8x\u001b[2J'])], { url })
  expect(stopped).toMatchObject(
    failure(2, /"N-8x\\u001b\[2J" \(.*, line 2\)[^]*checked that N-9 is the last/),
  )
  expect(await nextOf(url)).toBe('8')
  expect((await paste(stopped.stderr, url)).stdout).toContain('Could not read 1 place')
  expect(await nextOf(url)).toBe('10')
})
