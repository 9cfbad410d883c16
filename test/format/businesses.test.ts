import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { advance, alter, createParser, readKey, register, registerSql, resume } from '../../src/index.js'
import { failure } from '../support/failure.js'
import {
  cli,
  code,
  makeStore,
  newMysqlUrl,
  newSqliteUrl,
  nextOf,
  onEachStore,
  open,
  proxyTo,
  query,
  range,
  repeatsIn,
  service,
  take,
  tempFolder,
  withMysql,
} from '../support/fixtures.js'
import { V0_1 } from '../support/released.js'
import * as staged from '../support/staged.js'

const CODE = { format: 'C-{scrambled:8:base32}{check}' }

function keyFile(text) {
  const path = join(tempFolder(), 'key')
  writeFileSync(path, text)
  return path
}

test('steps suit the room, and register says what would soon run out', async () => {
  const url = await makeStore(newSqliteUrl(), {})
  const { stderr } = await cli('register DAY --format DAY-{date}-{seq:4}', { url })
  expect(stderr).toMatch(/run out in under a day.*\n.*use \{serial:4\}/)
  const ids = []
  for (const _ of range(1, 3)) ids.push(await (await open({ url })).next('DAY'))
  expect(Math.max(...ids.map((id) => id.slice(-4)))).toBeLessThan(10)
  const steps = []
  for (const digits of [7, 9, 11, 15])
    steps.push(await register({ url, business: `W${digits}`, format: `{biz}-{seq:${digits}}` }))
  expect(steps.map(({ step, maxStep, notes }) => [step, maxStep, notes.length])).toEqual([
    [1, 10_000, 1],
    [50, 1e6, 0],
    [5000, 1e6, 0],
    [5000, 1e6, 0],
  ])
  expect(await alter({ url, business: 'W11', format: '{biz}-{seq:4}' })).toMatchObject({
    step: 1,
    maxStep: 10,
  })
  expect((await cli('capacity W7 --ids-per-day 100000', { url })).stdout).toMatch(/│ +99 days /)
})

onEachStore((newUrl) => {
  test('a key is drawn once, shown only by `key`, and needed to register again', async () => {
    const url = await makeStore(newUrl(), {})
    await Promise.all(range(1, 4).map(() => register({ url, business: 'C', ...CODE })))
    const ids = await take(url, 50, 'C')
    const { stdout: printed } = await cli('key C', { url })
    const commands = [
      'list --json',
      'list C',
      'capacity --json',
      'doctor --json',
      `register C --format ${CODE.format} --json`,
      'take C --trace',
      'resume --force --json',
    ]
    for (const command of commands)
      expect(JSON.stringify(await cli(command, { url })), command).not.toContain(printed.trim())
    await expect(
      register({ url, business: 'C', ...CODE, keyFile: keyFile('1'.repeat(64)) }),
    ).rejects.toMatchObject(code('CONFLICT'))
    await expect(alter({ url, business: 'C', keyFile: keyFile('1'.repeat(64)) })).rejects.toThrow(
      /another key/,
    )

    // As after a restore from before it was registered.
    await query(url, 'DELETE FROM idgen_sequence')
    await expect(register({ url, business: 'C', ...CODE })).rejects.toThrow(/--lost/)
    await expect(register({ url, business: 'C', ...CODE, lost: true })).rejects.toThrow(/old key/)
    await resume({ url, complete: true })
    await expect(register({ url, business: 'C', ...CODE, start: 1000 })).rejects.toThrow(
      /`keyFile`.*`newKey`/,
    )
    await register({
      url,
      business: 'C',
      ...CODE,
      start: 1000,
      keyFile: keyFile(`\ufeff${printed.toUpperCase()}\r\n`),
    })
    expect((await createParser({ url })).parse(ids[6].toLowerCase()).number).toBe('7')
    expect((await register({ url, business: 'D', format: 'D{scrambled:9}', newKey: true })).created).toBe(
      true,
    )
  })

  test('a scrambled format is widened only where its IDs cannot be integers', async () => {
    const url = await makeStore(newUrl(), { A: { format: '{scrambled:6}' }, B: { format: 'B{scrambled:6}' } })
    const [[old]] = [await take(url, 1, 'B'), await take(url, 1, 'A')]
    await expect(alter({ url, business: 'A', format: '{scrambled:7}' })).rejects.toMatchObject(
      code('REFUSED'),
    )
    await alter({ url, business: 'B', format: 'B{scrambled:7}' })
    const parser = await createParser({ url })
    expect([old, ...(await take(url, 1, 'B'))].map((id) => parser.parse(id).number)).toEqual(['1', '2'])
    await expect(advance({ url, business: 'A', above: 't.id' })).rejects.toThrow(/no column/)
  })

  test('a key with a gene starts above its column, and stops before an ID would overflow it', async () => {
    const url = await makeStore(newUrl(), {})
    await query(url, 'CREATE TABLE t (id BIGINT)')
    await query(url, 'INSERT INTO t VALUES (1230000)')
    const adopt = (format = '{seq}{gene:4}') => register({ url, business: 'K', format, above: 't.id' })
    for (const format of ['{gene:4}{seq}', 'K{seq}'])
      await expect(adopt(format)).rejects.toMatchObject(code('INVALID_INPUT'))
    expect(await adopt()).toMatchObject({ next: '124', max: '922337203685476' })
    const handle = await (await open({ url })).business('K')
    await query(url, `INSERT INTO t VALUES (${await handle.next(9999)})`)
    expect((await adopt()).created).toBe(false)
    await expect(handle.nextNumber()).rejects.toThrow(/\{gene:4\}, which their bare number would leave out/)
    expect(() => handle.tryNextNumber()).toThrow(/leave out/)
  })
})

const FAMILY = {
  SON: { geneMod: 1024 },
  PAY: { format: '{biz}{seq:9}{gene:2}', geneMod: 16 },
  WIDE: { geneMod: 4096 },
  HASH: { format: '{biz}{scrambled:9}{gene:2:crc32}', geneMod: 16 },
  BARE: { format: '{biz}{seq}' },
}

test('an ID can follow another to its shard, through each interface, unless their genes cannot agree', async () => {
  const url = await makeStore(newSqliteUrl(), FAMILY)
  const run = await service(['--db', url])
  const [order] = (await cli('take SON --user 1053', { url })).lines
  const [hashed] = (await cli('take HASH --user 0a-b', { url })).lines
  const ids = [
    ...(await cli(`take PAY --like ${order}`, { url })).lines,
    ...(await cli(`take PAY --like ${order}`, { url: run.url })).lines,
    ...(await (await fetch(`${run.url}/v1/ids/PAY?like=${order}&n=2`)).json()).ids,
  ]
  const handle = await (await open({ url })).business('PAY')
  expect(handle.tryNext({ like: order })).toBeUndefined()
  ids.push(
    await handle.next({ like: order }),
    handle.tryNext({ like: order }),
    ...(await handle.take(2, { like: order })),
  )
  expect(ids.map((id) => id.slice(-2))).toEqual(Array(8).fill(String(1053 % 16)))
  expect((await cli(`take HASH --like ${hashed}`, { url: run.url })).lines[0].slice(-2)).toBe(
    hashed.slice(-2),
  )

  const refusals = [
    [`WIDE --like ${order}`, /4096, does not divide 1024/],
    [`HASH --like ${order}`, /crc32/],
    [`BARE --like ${order}`, /no gene/],
    ['PAY --like BARE1', /with a gene/],
    [`PAY --like ${order} --user 1`, /not both/],
  ]
  for (const [args, cause] of refusals)
    expect(await cli(`take ${args}`, { url }), args).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(cause),
    })
  expect(await nextOf(url, 'WIDE')).toBe('1')
  expect((await fetch(`${run.url}/v1/ids/PAY?like=x`)).status).toBe(400)
})

withMysql('on MySQL', () => {
  test("a crc32 gene is what MySQL's CRC32() gives", async () => {
    const url = await makeStore(newMysqlUrl(), { U: { format: '{seq}-{gene:4:crc32}', geneMod: 1024 } })
    const idgen = await open({ url })
    for (const user of ['f47ac10b-58cc-4372-a567-0e02b2c3d479', '张三', '123']) {
      const [{ gene }] = await query(url, `SELECT CRC32('${user}') % 1024 AS gene`)
      expect(Number((await idgen.next('U', user)).slice(-4))).toBe(Number(gene))
    }
  })

  test('a set, its reserve and clients of its service all scramble with one key, which no report shows', async () => {
    const url = await makeStore([newMysqlUrl(), newMysqlUrl()], { C: CODE })
    await query(url[1], 'DELETE FROM idgen_sequence')
    await register({ url, business: 'C', ...CODE })
    const proxies = await Promise.all(url.map(proxyTo))
    const options = { url: url.map((each, index) => proxies[index].front(each)), cwd: tempFolder() }
    const run = await service(['--db', url.join(' ')])
    const ids = [
      ...(await take(url[0], 20, 'C')),
      ...(await take(url[1], 20, 'C')),
      ...(await take(run.url, 20, 'C')),
    ]
    await cli('take C --reserve r.db', options)
    for (const proxy of proxies) proxy.cut('drop')
    ids.push(...(await cli('take C -n 20 --reserve r.db', options)).lines)
    const remote = await (await open({ url: run.url })).business('C')
    expect(repeatsIn(ids)).toBe(0)
    expect(ids.filter((id) => remote.parse(id).number < 1e9)).toHaveLength(80)
    const { key } = await readKey({ url, business: 'C' })
    for (const path of ['/v1/businesses/C', '/v1/businesses?names=C', '/v1/genes', '/v1/status', '/metrics'])
      expect(await (await fetch(run.url + path)).text()).not.toContain(key)
    await query(url[1], staged.keyReplacedBy('1'.repeat(64)))
    expect(await cli('take C', { url })).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('different keys'),
    })
  })

  test('scripts register each kind, and never draw a key', async () => {
    const url = await makeStore(newMysqlUrl(), { SON: {} })
    expect(() => registerSql({ business: 'C', ...CODE })).toThrow(/`keyFile: FILE`/)
    const script = (digit) => registerSql({ business: 'C', ...CODE, keyFile: keyFile(digit.repeat(64)) })
    await query(
      url,
      script('1') + script('1') + registerSql({ business: 'D', format: 'D#{date:yyyy-MM-dd}/{serial:3}' }),
    )
    await expect(query(url, script('2'))).rejects.toThrow(/another key/)
    await expect(query(url, registerSql({ business: 'X', format: 'C-A{seq}' }))).rejects.toThrow(
      /could collide/,
    )
    expect((await readKey({ url, business: 'C' })).key).toBe('1'.repeat(64))
    expect(await take(url, 1, 'D')).toEqual([expect.stringMatching(/^D#\d{4}-\d\d-\d\d\/001$/)])
  })
})

V0_1.describe('0.1.0', () => {
  test('refuses every new kind of business that a service offers it', async () => {
    const formats = [
      'A{date}{serial:4}',
      'B{scrambled:8}',
      'C{seq}{check}',
      'D{seq}{gene:2:crc32}',
      'E{date:yy}{seq}',
      'F{date:yyMM}{seq}',
      'G{date:yyyy-MM-dd}{seq}',
      'H/{seq}',
      'I#{seq}',
      'J:{seq}',
    ]
    const url = await makeStore(
      newSqliteUrl(),
      Object.fromEntries(formats.map((format) => [format[0], { format }])),
    )
    const run = await service(['--db', url])
    for (const format of formats)
      expect(await V0_1.cli(`take ${format[0]} --user 1`, { url: run.url }), format).toMatchObject({
        ...failure(2, `The format "${format}" has`),
        stdout: '',
      })
  })
})

test('alter refuses what a restore or an integer column could turn into a repeat', async () => {
  const url = await makeStore(newSqliteUrl(), {
    T: { format: 'T{scrambled:6}' },
    G: { format: '{gene:1}{seq:2}' },
  })
  const keyFile = join(tempFolder(), 'key')
  writeFileSync(keyFile, 'ab'.repeat(32))
  await expect(alter({ url, business: 'T', keyFile })).rejects.toThrow(/a key never changes/)
  const { key } = await readKey({ url, business: 'T' })
  await alter({ url, business: 'T', format: 'T{seq:6}' })
  await expect(alter({ url, business: 'T', format: 'T{scrambled:6}', keyFile })).rejects.toThrow(
    /a key never changes/,
  )
  await alter({ url, business: 'T', format: 'T{scrambled:6}' })
  expect(await readKey({ url, business: 'T' })).toMatchObject({ key })
  await cli('take G --user 1', { url })
  await expect(alter({ url, business: 'G', format: '{gene:1}{seq:3}' })).rejects.toThrow(/as an integer/)
  await alter({ url, business: 'G', format: '{gene:1}{seq:3}', allowOverlap: true })
  await register({ url, business: 'X', format: 'X{scrambled:5:base32}' })
  await expect(register({ url, business: 'Y', format: 'XO{scrambled:4:base32}' })).rejects.toThrow(/collide/)
})
