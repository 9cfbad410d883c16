// `like` in a process whose list of businesses is older than the ID that it is given.
import { expect, test } from 'vitest'
import { alter, register } from '../../src/index.js'
import { code, makeStore, newSqliteUrl, open, sourceOf } from '../support/unit-fixtures.js'

const CHILD = { format: 'C{seq:4}-{gene:2}', step: 200, maxStep: 200 }
const AMBIGUOUS = { ...code('INVALID_INPUT'), message: expect.stringContaining('with different genes') }

test('an ID of bare digits that a newer business could have issued is refused as ambiguous', async () => {
  const url = await makeStore(newSqliteUrl(), { child: CHILD, old: { format: '{seq}{gene:2}' } })
  const idgen = await open({ url })
  const child = await idgen.business('child')
  expect(await child.next({ like: await idgen.next('old', 55) })).toBe('C0001-55')
  await register({ url, business: 'newer', format: '{gene:2}{seq}', start: 1000 })
  const like = await idgen.next('newer', 77)
  expect(like).toBe('771000')
  expect(child.tryNext({ like })).toBeUndefined()
  await expect(child.next({ like })).rejects.toMatchObject(AMBIGUOUS)
  await expect(child.take(2, { like })).rejects.toMatchObject(AMBIGUOUS)
})

test('an ID of a business that was altered before its first use is read in its new form', async () => {
  const url = await makeStore(newSqliteUrl(), { child: CHILD, P: { format: 'P{seq:4}{gene:2}' } })
  const idgen = await open({ url })
  await idgen.next('child', { like: 'C0001-01' })
  await alter({ url, business: 'P', format: 'P{gene:2}{seq:4}' })
  expect(await idgen.next('child', { like: await idgen.next('P', 77) })).toBe('C0002-77')
})

test('an ID of a business that was registered a moment ago is not refused', async () => {
  const url = await makeStore(newSqliteUrl(), { child: CHILD })
  const idgen = await open({ url })
  const child = await idgen.business('child')
  await child.next({ like: 'C0001-01' })
  await register({ url, business: 'P', format: 'P{seq:4}{gene:2}' })
  const like = await idgen.next('P', 77)
  expect(child.tryNext({ like }) ?? (await child.next({ like }))).toBe('C0002-77')
})

test('a rival that overlap was allowed for is seen once the list has been renewed', async () => {
  const url = await makeStore(newSqliteUrl(), { child: CHILD, P: { format: 'P{seq:4}{gene:2}' } })
  const idgen = await open({ url, checkEveryMs: 10 })
  await idgen.next('child', { like: 'P000155' })
  await register({ url, business: 'Q', format: 'P{gene:2}{seq:4}', allowOverlap: true })
  await expect
    .poll(() => idgen.next('child', { like: 'P771000' }).catch((error) => error))
    .toMatchObject(AMBIGUOUS)
})

test('IDs with fixed text need one read of the list, and a crowd of bare ones shares a few', async () => {
  const url = await makeStore(newSqliteUrl(), { child: CHILD, bare: { format: '{seq}{gene:2}' } })
  const upstream = await sourceOf({ url })
  let reads = 0
  const genes = (signal) => {
    reads++
    return upstream.genes(signal)
  }
  const child = await (await open({ source: { ...upstream, genes } })).business('child')
  await child.next({ like: 'C0001-01' })
  expect(child.tryNext({ like: 'C0002-42' })).toBe('C0002-42')
  expect(reads).toBe(1)
  await Promise.all(Array.from({ length: 100 }, () => child.next({ like: '155' })))
  expect(reads).toBe(2)
})

test('an ID of a business that has lost its gene is refused', async () => {
  const url = await makeStore(newSqliteUrl(), { child: CHILD, P: { format: 'P{seq:4}{gene:2}', start: 105 } })
  const idgen = await open({ url })
  await idgen.next('child', { like: 'C0001-01' })
  await alter({ url, business: 'P', format: 'P{seq:6}' })
  await expect(idgen.next('child', { like: await idgen.next('P') })).rejects.toMatchObject(
    code('INVALID_INPUT'),
  )
})

test('a flood of IDs that fit nothing costs one read, and each is told why within a short timeout', async () => {
  const upstream = await sourceOf({ url: await makeStore(newSqliteUrl(), { child: CHILD }) })
  let reads = 0
  const genes = (signal) => {
    reads++
    return upstream.genes(signal)
  }
  const child = await (await open({ source: { ...upstream, genes }, timeoutMs: 450 })).business('child')
  const refusalOf = () => child.next({ like: 'x' }).catch((error) => error.code)
  await refusalOf()
  expect(new Set(await Promise.all(Array.from({ length: 100 }, refusalOf)))).toEqual(
    new Set(['INVALID_INPUT']),
  )
  expect(reads).toBeLessThanOrEqual(3)
})
