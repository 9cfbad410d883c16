import fc from 'fast-check'
import { expect, test } from 'vitest'
import { burnPerDay } from '../../src/capacity/burn.js'
import { toPlan } from '../../src/capacity/plan.js'
import { burnOf, largestClaim } from '../../src/capacity/replay.js'
import { capacity } from '../../src/index.js'
import { engine } from '../support/memory-source.js'

const REFERENCE = { step: 5000, digits: 11, nodes: 10, deploysPerDay: 100, idsPerDay: 100_000 }
const whatIf = async (changes) => (await capacity({ ...REFERENCE, ...changes }))[0]

/** Runs the real engine through phases of [seconds, IDs a second], and tells what it claimed and issued. */
async function live(steps, phases) {
  // Time leaps from one claim to the next, but it stands for a process that runs throughout.
  const { handle, source, clock } = await engine({ numeric: true, ...steps }, { ignoresPauses: true })
  const { buffer } = handle
  await buffer.whenHeld(1, () => {})
  for (const [seconds, rate] of phases) {
    const endMs = clock.timeMs + seconds * 1000
    for (let left = Math.floor(seconds * rate); left > 0;) {
      buffer.ready()
      const count = Math.min(left, buffer.runLength)
      clock.timeMs += (count / rate) * 1000
      buffer.advance(count)
      await clock.advance(0)
      left -= count
    }
    clock.timeMs = endMs
  }
  return { claimed: Number(source.value), issued: buffer.issued }
}

test('the reference case lasts about 54 years, and 45 at worst', async () => {
  const report = await whatIf({})
  expect(report.burnPerDay).toMatchObject({ expected: 5_000_000, worstCase: 6_100_000, stranded: 4_900_000 })
  expect(report.yearsLeft.toFixed(1)).toBe('54.8')
  expect(report.worstCaseYearsLeft.toFixed(1)).toBe('44.9')
  expect(report.edge).toBe(null)
})

test('burn is a staircase, and a plan near an edge is told', async () => {
  const [below, above] = [await whatIf({ idsPerDay: 3_990_000 }), await whatIf({ idsPerDay: 4_010_000 })]
  expect([below.yearsLeft, above.yearsLeft].map(Math.round)).toEqual([55, 27])
  expect(below.edge.idsPerDay).toBe(4_000_000)
  expect(above.edge.idsPerDay).toBe(4_000_000)
})

test('the expected burn is within 10% of the real engine under steady traffic', async () => {
  for (const steps of [
    { step: 100, maxStep: 1e6 },
    { step: 5000, maxStep: 1e6 },
    { step: 5000, maxStep: 70_000 },
    { step: 200_000, maxStep: 200_000 },
  ]) {
    for (const rate of [0, 0.1, 4.62, 4.64, 90, 480, 7000, 50_000]) {
      for (const [nodes, deploysPerDay] of [
        [1, 0],
        [3, rate > 1000 ? 24 : 1],
        [10, 100],
        [200, 37],
      ]) {
        // With no deploys, a life is as long as it takes for its last buffers not to matter.
        const seconds = deploysPerDay
          ? 86_400 / deploysPerDay
          : (60 * largestClaim(steps, rate)) / (rate || 1e-9)
        const real = ((await live(steps, [[seconds, rate]])).claimed * nodes * 86_400) / seconds
        const model = burnPerDay(toPlan({ nodes, deploysPerDay, idsPerDay: rate * nodes * 86_400 }), steps)
        const label = JSON.stringify({ ...steps, rate, nodes, deploysPerDay })
        expect(Math.abs(model.expected - real), label).toBeLessThanOrEqual(real * 0.1 + 0.001)
        expect(model.worstCase, label).toBeGreaterThanOrEqual(model.expected)
      }
    }
  }
})

test('the worst case holds for any traffic within the peak', async () => {
  const phases = fc.array(
    fc.tuple(fc.integer({ min: 1, max: 120 }), fc.constantFrom(0, 0.01, 0.3, 0.9, 1, 1, 1)),
    { maxLength: 8 },
  )
  const settings = [
    fc.integer({ min: 50, max: 9000 }),
    fc.integer({ min: 1, max: 300 }),
    fc.integer({ min: 1, max: 50_000 }),
  ]
  const property = fc.asyncProperty(...settings, phases, async (step, factor, peak, shape) => {
    const steps = { step, maxStep: Math.max(step * factor, Math.floor(peak / 2)) }
    const { claimed, issued } = await live(
      steps,
      shape.map(([seconds, share]) => [seconds, share * peak]),
    )
    const model = burnPerDay(
      toPlan({ nodes: 1, deploysPerDay: 1, idsPerDay: 0, peakIdsPerSecond: peak }),
      steps,
    )
    expect(claimed - issued).toBeLessThanOrEqual(model.worstCase)
  })
  await fc.assert(property, { seed: 3, numRuns: 200 })
})

test('cold starts count as restarts, and growth shortens the years', async () => {
  expect((await whatIf({ deploysPerDay: 0, restartsPerDay: 1000 })).burnPerDay.expected).toBe(5_000_000)
  const flat = { deploysPerDay: 0, idsPerDay: 10_000_000 }
  const continuous = Math.log(1 + (await whatIf(flat)).yearsLeft * Math.log(1.2)) / Math.log(1.2)
  expect((await whatIf({ ...flat, growth: '20%' })).yearsLeft).toBeCloseTo(continuous, 1)
  expect(await whatIf({ deploysPerDay: 0, idsPerDay: 0 })).toMatchObject({ yearsLeft: null, runsOutOn: null })
})

test('a reserve saves what deploys strand, unless its disk is lost', async () => {
  expect((await whatIf({ reserveSize: 500_000 })).burnPerDay).toMatchObject({
    expected: 100_000,
    worstCase: 6_100_000,
  })
  expect((await whatIf({ reserveSize: 500_000, ephemeralReserve: true })).burnPerDay.expected).toBe(
    500_000_000,
  )
})

test("the reserve's closed form matches its draws one by one", () => {
  const claims = fc.array(
    fc.record({ size: fc.integer({ min: 1, max: 60 }), times: fc.integer({ min: 1, max: 40 }) }),
  )
  const property = fc.property(claims, fc.nat(200), (list, size) => {
    let [level, claimed] = [size, size]
    for (const draw of list.flatMap((claim) => Array(claim.times).fill(claim.size))) {
      if (draw > level) claimed += draw
      else level -= draw
      if (level * 5 < size * 4) [claimed, level] = [claimed + size - level, size]
    }
    expect(burnOf(list, size)).toBe(claimed)
  })
  fc.assert(property, { seed: 5, numRuns: 500 })
})

test('a target gives the largest step and the fewest digits that last', async () => {
  const { target } = await whatIf({ targetYears: 100 })
  const lasts = async (changes) => (await whatIf(changes)).worstCaseYearsLeft >= 100
  const tries = [
    { step: target.largestStep },
    { step: target.largestStep + 1 },
    { digits: target.fewestDigits },
    { digits: target.fewestDigits - 1 },
  ]
  expect(await Promise.all(tries.map(lasts))).toEqual([true, false, true, false])
})
