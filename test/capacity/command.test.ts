import { expect, onTestFinished, test, vi } from 'vitest'
import { advance, capacity, checkCapacity } from '../../src/index.js'
import { finding } from '../support/failure.js'
import { cli, makeStore, newSqliteUrl, onEachStore, query, range } from '../support/fixtures.js'
import * as staged from '../support/staged.js'

const age = (url, days) => query(url, staged.useMeasuredFor(days * staged.DAY))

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

test('a serial is judged by what is left of its present period too', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2027-02-20T00:00Z') })
  onTestFinished(() => vi.useRealTimers())
  const invoices = (start) => ({ format: '{biz}/{date:yyyy}/{serial:6}', start, timezone: 'Asia/Tokyo' })
  const url = await makeStore(newSqliteUrl(), { short: invoices(672_500), enough: invoices(200_000) })
  await query(url, staged.usedInLast(10 * staged.DAY, 25_000))
  expect((await checkCapacity({ url })).businesses).toMatchObject([
    { business: 'short', remaining: '327500', status: 'critical', runsOutOn: '2027-07-01' },
    { business: 'enough', status: 'ok' },
  ])
  const [planned] = await capacity({ url, businesses: ['short'], idsPerDay: 2700, deploysPerDay: 0 })
  expect(planned.runsOutOn).toBe('2027-06-21')
})

test('a business that uses much of its range on its first day is critical, by claims or by jumps', async () => {
  const url = await makeStore(newSqliteUrl(), {
    claims: { numeric: true, max: 1e6 },
    jumps: { numeric: true, max: 1e6 },
  })
  await cli('take claims -n 650000', { url, stdio: 'ignore' })
  await cli('take jumps -n 2000', { url, stdio: 'ignore' })
  expect((await cli('capacity --check jumps', { url })).stdout).toMatch(
    /^OK: .*too little history to forecast/,
  )
  for (const _ of range(1, 9)) {
    await query(url, staged.writtenOnAnotherServer('jumps'))
    await cli('take jumps', { url })
  }
  await age(url, 13 / 24)
  for (const business of ['claims', 'jumps'])
    expect((await cli(`capacity --check ${business}`, { url })).stdout).toMatch(
      /^CRITICAL: .* 6\d\.\d% used, under a day/,
    )
})

test('with no inputs a report opens with its verdict, and gives no date that was not measured', async () => {
  const tenant = { format: '{biz}-{date}-{serial:4}' }
  const url = await makeStore(newSqliteUrl(), {
    a: tenant,
    b: tenant,
    c: tenant,
    N: { numeric: true, max: 1e6 },
  })
  for (const command of ['capacity', 'capacity a', 'capacity a --nodes 2', 'capacity a --target-years 5']) {
    const { stdout } = await cli(command, { url })
    expect(stdout, command).toMatch(/^OK: .*has used 0\.0%/)
    expect(stdout, command).not.toMatch(/\d{4}-\d\d-\d\d/)
  }
  expect((await cli('capacity', { url })).stdout).not.toMatch(/under a day|100,000/)
  await cli('take N -n 8000', { url })
  await age(url, 2)
  const [opening] = (await cli('capacity', { url })).stdout.split('\n\n')
  expect(opening.replaceAll('\n', ' ')).toMatch(
    /^CRITICAL: 1 of 4 businesses need attention, and the tightest, N, .* measured use runs out in 24\d days, on \d{4}-\d\d-\d\d\.$/,
  )
  for (const command of ['capacity --ids-per-day 50000', 'capacity N --ids-per-day 50000']) {
    const { stdout, lines } = await cli(command, { url })
    expect(stdout).toMatch(/19 days/)
    expect(stdout).not.toMatch(/YEARS|│ +years +│/)
    expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(80)
  }
})

test('a high start in a past period, and a modest first batch, are no alarm', async () => {
  const tickets = { format: '{biz}{date:yyyy}-{serial:4}', consecutive: true }
  const url = await makeStore(newSqliteUrl(), { late: { ...tickets, start: 9500 }, fresh: tickets })
  await cli('take late', { url })
  await query(url, staged.lastUsedInPreviousPeriod('late'))
  await cli('take late', { url })
  await cli('take fresh -n 100', { url })
  expect((await checkCapacity({ url })).status).toBe('ok')
})

test('a what-if needs no database, shows its work and fits 80 columns', async () => {
  const { stdout, lines, stderr } = await cli(
    'capacity --step 5000 --nodes 10 --deploys-per-day 100 --target-years 50',
  )
  expect(stdout).toMatch(/expected +│ +5,000,000 │ +54\.8 years /)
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
    ['missing', 3, 'UNKNOWN.*No business named missing'],
    ['--nodes many', 3, 'UNKNOWN.*--nodes'],
    ['--bogus', 3, 'UNKNOWN.*unknown option'],
  ]
  for (const [args, code, start] of cases) {
    expect(await cli(`capacity --check ${args}`, { url }), args).toMatchObject({
      code,
      lines: [expect.stringMatching(`^${start}`)],
    })
  }
  await cli('take fine -n 5000000', { url, stdio: 'ignore' })
  await age(url, 1)
  expect(await cli('capacity --check fine --ids-per-day 1', { url })).toMatchObject(
    finding(2, /^CRITICAL: fine /),
  )
  expect(await cli('capacity --check', { url: newSqliteUrl() })).toMatchObject(
    finding(3, /^UNKNOWN.*no idgen store/),
  )
})
