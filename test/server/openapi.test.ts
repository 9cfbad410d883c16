import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import Ajv from 'ajv/dist/2020.js'
import { expect, onTestFinished, test } from 'vitest'
import { parse } from 'yaml'
import { alter, register, retire, serve } from '../../src/index.js'
import { code, makeStore, newSqliteUrl, service as startService, tempFolder } from '../support/fixtures.js'
import { ROOT } from '../support/processes.js'

const read = (path) => readFileSync(join(ROOT, path), 'utf8')
const api = parse(read('docs/openapi.yaml'))

/** Follows each `$ref`, and closes each object, so that a field which the document lacks is an error. */
function strictly(node) {
  if (typeof node !== 'object' || node === null) return node
  if (Array.isArray(node)) return node.map(strictly)
  if (node.$ref)
    return strictly(
      node.$ref
        .split('/')
        .slice(1)
        .reduce((parent, key) => parent[key], api),
    )
  const copy = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, strictly(value)]))
  return node.type === 'object' ? { additionalProperties: false, ...copy } : copy
}
const paths = strictly(api.paths)

async function setUp() {
  const url = await makeStore(newSqliteUrl(), {
    SON: { geneMod: 1024 },
    INV: { format: 'INV/{date:yyyy}/{serial:6}', consecutive: true },
    T: { format: 'T-{scrambled:8}' },
    N: { numeric: true },
    old: { numeric: true },
  })
  await retire({ url, business: 'old' })
  const service = await serve({ url, port: 0, reserve: join(tempFolder(), 'r.db') })
  onTestFinished(() => service.close())
  const call = (path, method = 'GET') => fetch(service.url + path, { method })
  return { url, call, json: async (path) => (await call(path)).json() }
}

test('it has each route, with the methods and parameters that the service takes', async () => {
  const routed = [...read('src/server/router.ts').matchAll(/\broute\(\s*'([^']+)'/g)].map(([, path]) => path)
  const documented = Object.keys(paths).map((path) => path.replace(/\{\w+\}/, ''))
  expect(new Set(documented)).toEqual(new Set(routed))
  const { call, json } = await setUp()
  for (const [template, { parameters = [], ...operations }] of Object.entries(paths)) {
    const path = template.replace(/\{\w+\}/, 'N')
    const allowed = (await call(path, 'DELETE')).headers.get('allow').toLowerCase().split(', ')
    expect(new Set(Object.keys(operations)), template).toEqual(
      new Set(allowed.filter((method) => method !== 'head')),
    )
    if (!path.startsWith('/v1/')) continue
    const { error } = operations.get
      ? await json(`${path}?x=1`)
      : await (await call(`${path}?x=1`, 'POST')).json()
    const taken = /It takes (.*)\.$/
      .exec(error.message)[1]
      .split(', ')
      .filter((name) => name !== 'none')
    const names = parameters.filter((each) => each.in === 'query').map(({ name }) => name)
    expect(new Set(names), template).toEqual(new Set(taken))
  }
})

test('the real responses fit it', async () => {
  const { call } = await setUp()
  const ajv = new Ajv({ allowUnionTypes: true })
  const statuses = new Set()
  const queries = {
    '/v1/businesses': '?names=SON,INV,old,nope',
    '/v1/ids/{business}': '?user=1',
    '/api/segment/get/{business}': '?user=1',
    '/v1/segments/{business}': '?n=2',
  }
  const fillers = {
    business: ['SON', 'INV', 'T', 'N', 'old', 'nope'],
    id: ['INV/2027/000001', '7?business=N', 'SON20270102000000000010123?shards=16', 'x'],
  }
  for (const [template, { parameters: _, ...operations }] of Object.entries(paths)) {
    for (const filler of fillers[/\{(\w+)\}/.exec(template)?.[1]] ?? ['']) {
      for (const [method, { responses }] of Object.entries(operations)) {
        const path = template.replace(/\{\w+\}/, filler) + (queries[template] ?? '')
        const response = await call(path, method)
        const [type] = response.headers.get('content-type').split(';')
        const { schema } = (responses[response.status] ?? responses.default).content[type]
        ajv.validate(schema, type === 'application/json' ? await response.json() : await response.text())
        expect(ajv.errors, `${method} ${path}`).toBeNull()
        statuses.add(`${template} ${response.status}`)
      }
    }
  }
  expect([...statuses]).toEqual(expect.arrayContaining(Object.keys(paths).map((path) => `${path} 200`)))
})

test('/v1/parse reads an ID as the command does, even of a business that is retired or new', async () => {
  const { url, json } = await setUp()
  expect(await json('/v1/parse/son20270102000000000010123?shards=16')).toMatchObject({
    business: 'SON',
    date: '2027-01-02',
    number: '1',
    gene: 123,
    shard: 11,
  })
  for (const id of ['INV/2027/000012', 'INV%2F2027%2F000012'])
    expect((await json(`/v1/parse/${id}`)).number).toBe('12')
  const [scrambled] = (await json('/v1/ids/T')).ids
  expect((await json(`/v1/parse/${scrambled}`)).number).toBe('1')
  expect((await json('/v1/parse/7')).error.message).toContain('?business=BIZ')
  expect((await json('/v1/parse/7?business=OLD')).business).toBe('old')
  expect((await json('/v1/parse/7?business=nope')).error).toMatchObject(code('UNKNOWN_BUSINESS'))
  for (const query of ['shards=0', 'shards=7', 'business=N'])
    expect((await json(`/v1/parse/SON20270102000000000010123?${query}`)).error).toMatchObject(
      code('INVALID_INPUT'),
    )
  await register({ url, business: 'NEW', format: 'NEW{seq:4}' })
  expect((await json('/v1/parse/NEW0005')).business).toBe('NEW')
})

test('/v1/parse is not misled by a list of businesses that it has just read', async () => {
  const url = await makeStore(newSqliteUrl(), { N: { numeric: true }, U: { format: 'U{seq:4}{gene:2}' } })
  const run = await startService(['--db', url, '--business', 'N'])
  const parsed = async (id) => (await fetch(`${run.url}/v1/parse/${id}`)).json()
  expect(await parsed('U000123')).toMatchObject({ number: '1' })
  await alter({ url, business: 'U', format: 'U{seq:6}' })
  expect(await parsed('U000123')).toMatchObject({ number: '123' })

  expect(await parsed('7')).toMatchObject({ business: 'N' })
  await register({ url, business: 'rival', numeric: true })
  expect((await parsed('7')).error).toMatchObject(code('INVALID_INPUT'))
})
