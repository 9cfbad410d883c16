import { expect, test } from 'vitest'
import { advance, capacity } from '../../src/index.js'
import { cli, makeStore, newSqliteUrl, onEachStore, query, range } from '../support/fixtures.js'

const age = (url, days) =>
  query(
    url,
    `UPDATE idgen_sequence SET older_at = older_at - ${days * 86_400}, newer_at = newer_at - ${days * 86_400}`,
  )

onEachStore((newUrl) => {
  test('measures burn once there is a day of it, leaves jumps out, and rolls its window', async () => {
    const url = await makeStore(newUrl(), { N: { numeric: true, max: 10_000_000 } })
    const report = async () => (await capacity({ url }))[0]
    await cli('take N -n 8000', { url })
    expect(await report()).toMatchObject({ measuredYearsLeft: null, runsOutOn: null })
    await advance({ url, business: 'N', by: 1_000_000 })
    await age(url, 8)
    expect((await report()).measuredBurn.perDay).toBeCloseTo(1000, 0)
    expect((await report()).measuredYearsLeft).toBeCloseTo(8_992_000 / 1000 / 365.25, 1)
    expect((await cli('capacity', { url })).stdout).toMatch(/measured, last 8\.0 days +│ +1,000 /)
    for (const _ of range(1, 2)) {
      await cli('take N -n 80', { url })
      await age(url, 8)
    }
    expect((await report()).measuredBurn.windowDays).toBeLessThan(16.1)
    expect((await report()).measuredBurn.perDay).toBeCloseTo(10, 0)
  })
})

test('a what-if needs no database, shows its work and fits 80 columns', async () => {
  const { stdout, lines, stderr } = await cli(
    'capacity --step 5000 --nodes 10 --deploys-per-day 100 --target-years 50',
  )
  expect(stdout).toMatch(/expected +│ +5,000,000 │ +54\.8 /)
  expect(stdout).toContain('1,000 restarts x 1.2 x 5,000 = 6,100,000')
  expect(stdout).toMatch(/IDs a day +100,000 \(assumed\)/)
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(80)
  expect(stdout).not.toContain('\u001b')
  expect(stderr).toBe('')
})

test('a what-if refuses a store, which it would not read', async () => {
  await expect(capacity({ url: newSqliteUrl(), step: 10 })).rejects.toThrow(/leave out url/)
})

test('many businesses get a line each', async () => {
  const url = await makeStore(
    newSqliteUrl(),
    Object.fromEntries(range(1, 5).map((n) => [`B${n}`, { start: n * 1e10 }])),
  )
  expect((await cli('capacity', { url })).stdout).toMatch(/B5 +███░░░ +50\.0% .* too little history/)
})

test('--check gives the monitoring codes', async () => {
  const settings = (start) => ({ numeric: true, max: 1e9, start })
  const url = await makeStore(newSqliteUrl(), {
    fine: settings(1),
    high: settings(8e8),
    full: settings(95e7),
  })
  const cases = [
    ['fine', 0, 'OK'],
    ['high', 1, 'WARNING'],
    ['fine high full', 2, 'CRITICAL: full'],
    ['high --warn-used 85', 0, 'OK'],
    ['fine --deploys-per-day 0 --ids-per-day 1e6', 1, 'WARNING'],
    ['fine --deploys-per-day 0 --ids-per-day 1e6 --critical-years 3', 2, 'CRITICAL'],
    ['missing', 3, 'UNKNOWN'],
    ['--nodes many', 3, 'UNKNOWN'],
    ['--bogus', 3, 'UNKNOWN'],
  ]
  for (const [args, code, start] of cases) {
    expect(await cli(`capacity --check ${args}`, { url }), args).toMatchObject({
      code,
      lines: [expect.stringMatching(`^${start}`)],
    })
  }
  await cli('take fine -n 5000000', { url, stdio: 'ignore' })
  await age(url, 1)
  expect((await cli('capacity --check fine --ids-per-day 1', { url })).code).toBe(2)
  expect((await cli('capacity --check', { url: newSqliteUrl() })).code).toBe(3)
})
