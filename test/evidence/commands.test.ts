import { PassThrough } from 'node:stream'
import { setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { advance, apply, doctor, list, register } from '../../src/index.js'
import { failure, finding } from '../support/failure.js'
import {
  cli,
  makeStore,
  newMysqlUrl,
  nextOf,
  onEachStore,
  query,
  take,
  withMysql,
} from '../support/fixtures.js'
import * as staged from '../support/staged.js'
import { fileOf, insert, makeTable, paste } from './support.js'

const YEAR = new Date().getUTCFullYear()
const YEARLY = 'INV/{date:yyyy}/{serial:4}'

/** Runs a command that must be refused in the expected way, and gives what it said. */
async function refusal(expected, args, url, input) {
  const run = await cli(args, { url, input })
  expect(run).toMatchObject(expected)
  return run.stderr
}

onEachStore((newUrl) => {
  test('a text column is read by number, though the date sorts first, and a deploy can repeat that', async () => {
    const url = await makeStore(newUrl(), {})
    await makeTable(url, 'VARCHAR(40)', [
      'SON20260101000000009000123',
      'SON20261231000000000070123',
      'old-1',
      'SON-1',
      '',
      null,
    ])
    const { stdout } = await cli('register SON --above t.id', { url })
    expect(stdout).toContain('Read 2 IDs; the highest is SON20260101000000009000123 (t.id).')
    expect(stdout).toContain('Could not read 1 place that looks like an ID: "SON-1" (t.id).')
    const { lines } = await cli('take SON --user 5 -n 3', { url })
    expect(lines[0]).toMatch(/000000009010005$/)
    await insert(url, lines)
    expect((await cli('register SON --above t.id', { url })).code).toBe(0)
    expect((await apply({ url, businesses: { SON: { above: 't.id' } } })).changes).toEqual([])
    await insert(url, ['SON20250101000000050000123'])
    await paste(await refusal(failure(1, 'its counter is below 5001'), 'register SON --above t.id', url), url)
    expect(await nextOf(url, 'SON')).toBe('5001')
    const widened = { SON: { format: '{biz}{date}{seq:12}{gene:4}', above: 't.id' } }
    for (const changes of [1, 0])
      expect((await apply({ url, businesses: widened })).changes).toHaveLength(changes)
  })

  test('advance reads stdin and files, and says so when the counter is past them', async () => {
    const url = await makeStore(newUrl(), { N: { format: 'N-{seq:6}' } })
    const args = ['advance', 'N', '--ids', '-', '--ids', fileOf(['N-000070'])]
    expect((await cli(args, { url, input: 'N-000090' })).stdout).toContain('N goes on from 91 (it was at 1).')
    expect((await cli(args, { url, input: 'N-000002' })).stdout).toContain('N stays at 91')
  })

  test('a move over half needs force, in register, advance and apply', async () => {
    const url = await makeStore(newUrl(), { B: { format: 'B{seq:4}' }, C: { format: 'C{seq:4}' } })
    const file = fileOf(['A6000 B6000'])
    await makeTable(url, 'TEXT', ['C6000'])
    const overHalf = (name) => failure(2, `over half of what ${name} has left`)
    await paste(
      await refusal(overHalf('A'), ['register', 'A', '--format', 'A{seq:4}', '--ids', file], url),
      url,
    )
    await paste(await refusal(overHalf('B'), ['advance', 'B', '--ids', '-'], url, 'B6000'), url, 'B6000')
    await paste(
      await refusal(overHalf('C'), ['apply', fileOf('businesses: { C: { above: t.id } }')], url),
      url,
    )
    expect((await list({ url })).map(({ next }) => next)).toEqual(['6001', '6001', '6001'])
  })

  test('IDs from after a widening are read, and the refusal gives the command that makes room', async () => {
    const url = await makeStore(newUrl(), { A: { format: 'A{seq:4}' }, B: { format: 'B{seq:4}', max: 500 } })
    const file = fileOf(['A0007 A12000 B0007 B12000 C0007 C99000'])
    const noRoom = (id) => failure(2, `no number left past ${id}`)
    for (const name of ['A', 'B']) {
      await paste(
        await refusal(noRoom(`${name}12000`), ['advance', name, '--ids', file, '--force'], url),
        url,
      )
      await advance({ url, business: name, ids: file })
    }
    await paste(
      await refusal(noRoom('C99000'), ['register', 'C', '--format', 'C{seq:4}', '--ids', file], url),
      url,
    )
    expect((await list({ url })).map(({ next }) => next)).toEqual(['12001', '12001', '99001'])
  })

  test("a serial goes by this period's IDs, and into a future one only by force", async () => {
    const url = await makeStore(newUrl(), {})
    const old = `INV/${YEAR - 1}/9000`
    const first = await cli(['register', 'N', '--format', YEARLY, '--ids', '-'], { url, input: old })
    expect(first.stderr).toMatch(/earlier year.* move nothing/)
    expect((await cli('advance N --ids -', { url, input: old })).stdout).toMatch(
      /move nothing.\nN stays at 1,/,
    )
    await advance({ url, business: 'N', ids: [[old, `INV/${YEAR}/0040`]] })
    expect(await take(url)).toEqual([`INV/${YEAR}/0041`])
    const future = fileOf([`INV/${YEAR + 1}/0007`])
    const message = await refusal(failure(2, 'future period'), ['advance', 'N', '--ids', future], url)
    await paste(message, url)
    expect(await take(url)).toEqual([`INV/${YEAR + 1}/0008`])
  })

  test("a serial's start from an earlier period is explained", async () => {
    const url = await makeStore(newUrl(), { N: { format: YEARLY } })
    await query(url, staged.registeredInPreviousPeriod())
    const repeat = await cli(['register', 'N', '--format', YEARLY, '--start', '6000'], { url })
    expect(repeat.stderr).toContain('next serial is still 1')
    const file = fileOf('businesses: { N: { start: 6000 } }')
    await paste((await cli(['apply', file], { url })).stdout, url)
    expect(await nextOf(url)).toBe('6000')
    expect((await apply({ url, file })).notes).toEqual([])
  })

  test('a column with no ID of the format is refused, and an empty one is called empty', async () => {
    const url = await makeStore(newUrl(), {})
    await makeTable(url, 'INT', [778])
    const noIds = failure(2, 'and no ID of N')
    await paste(await refusal(noIds, 'register N --format 1{seq:9} --above t.id', url), url)
    await query(url, 'UPDATE t SET id = 800')
    await paste(await refusal(noIds, 'register N --format 1{seq:9} --above t.id', url), url)
    await query(url, 'UPDATE t SET id = 900')
    await paste(await refusal(noIds, 'advance N --above t.id', url), url)
    expect(await refusal(noIds, 'advance N --above t.id', url)).not.toContain('idgen advance')
    expect(await take(url)).toEqual(['1000000901'])
    const others = {
      negative: ['INT', [-5], 'holds values such as "-5"'],
      zero: ['TEXT', ['00000'], 'holds values such as "00000"'],
      nulls: ['INT', [null], 'holds only empty values'],
      words: ['TEXT', ['abc'], 'holds values such as "abc"'],
      floats: ['DOUBLE', [5], /as it is double/i],
    }
    for (const [table, [type, values, cause]] of Object.entries(others)) {
      await makeTable(url, type, values, table)
      expect(
        await refusal(
          failure(2, cause),
          `register M --format {seq:5} --allow-overlap --above ${table}.id`,
          url,
        ),
      ).toContain(`${table}.id`)
    }
    await query(url, 'CREATE VIEW v AS SELECT id FROM t')
    await refusal(failure(2, 'is in a view'), 'register M --format {seq:5} --above v.id', url)
    await makeTable(url, 'INT', [], 'unused')
    expect(
      (await cli('register M --format {seq:5} --allow-overlap --above unused.id', { url })).stdout,
    ).toContain('it is empty')
  })

  test.each([
    ['DECIMAL(12,0)', '{seq}', [5, 70], '71'],
    ['DECIMAL(12,2)', '{seq}', [70.5], '71'],
    ['DECIMAL(12,3)', '{gene:1}{seq:2}', [130, 905], '31'],
    ['BIGINT', '1{seq:9}', [778, 1000000070, 20000000000], '71'],
    ['BIGINT', '{date}{seq:4}', [202501010070, 202601010005], '71'],
    ['BIGINT', '{gene:2}{seq:4}', [10070, 990005], '71'],
    ['BIGINT', '{date:yyyy}{serial:4}', [`${YEAR - 1}0900`, `${YEAR}0070`], '71'],
    ['BLOB', 'N{seq:4}', ['N0070'], '71'],
  ])('a column of %s is read by the numbers of %s', async (type, format, values, next) => {
    const url = await makeStore(newUrl(), {})
    await makeTable(url, type, values)
    expect((await register({ url, business: 'N', format, above: 't.id' })).next).toBe(next)
  })

  test("a table's AUTO_INCREMENT counts only for its own column", async () => {
    const url = await makeStore(newUrl(), {})
    const key = url.startsWith('sqlite')
      ? 'INTEGER PRIMARY KEY AUTOINCREMENT'
      : 'INT PRIMARY KEY AUTO_INCREMENT'
    await query(url, `CREATE TABLE t (k ${key}, id INT)`)
    await query(url, 'INSERT INTO t VALUES (9000, 70)')
    expect((await register({ url, business: 'N', numeric: true, above: 't.id' })).next).toBe('71')
  })

  test('doctor fails on an ID that is not below its counter, and reads bare numbers only for a named business', async () => {
    const url = await makeStore(newUrl(), { A: { format: 'A{seq:4}' }, N: { numeric: true } })
    await take(url, 7, 'A')
    const fine = await cli('doctor --ids -', { url, input: 'A0007\n900' })
    expect(fine).toMatchObject({ code: 0, stdout: expect.stringContaining('Did not look for IDs of N') })
    const file = fileOf(['A0008'])
    const behind = await cli(['doctor', '--ids', file], { url })
    expect(behind.code).toBe(1)
    expect(behind.stdout).toMatch(/FAIL +ids[^]*`idgen resume A --ids '.*s\.txt'`/)
    await paste(behind.stdout, url)
    expect((await cli(['doctor', '--ids', file], { url })).code).toBe(0)
    expect(await cli('doctor --ids - --business N', { url, input: '900' })).toMatchObject(
      finding(1, /FAIL +ids +N is behind its IDs/),
    )
    const bare = await makeStore(newUrl(), { N: { numeric: true, start: 901 } })
    await paste(
      await refusal(failure(2, 'Any number fits'), ['doctor', '--ids', fileOf(['900'])], bare),
      bare,
    )
  })

  test('a business that claims during the read is not behind', async () => {
    const url = await makeStore(newUrl(), { N: { format: 'N{seq:4}' } })
    async function* live() {
      yield* await take(url, 3)
    }
    expect((await doctor({ url, ids: live() })).ok).toBe(true)
    expect((await register({ url, business: 'N', format: 'N{seq:4}', ids: live() })).created).toBe(false)
  })

  test('an error in the progress hook ends a scan', async () => {
    const url = await makeStore(newUrl())
    await makeTable(url, 'TEXT', Array(20_000).fill('1234567'))
    const onProgress = () => {
      throw new Error('stop')
    }
    await expect(advance({ url, business: 'N', above: 't.id', onProgress })).rejects.toThrow('stop')
    expect(await nextOf(url)).toBe('1')
  })
})

withMysql('on a server', () => {
  test('in a set, each member is held to the IDs of its own share', async () => {
    const url = await makeStore([newMysqlUrl(), newMysqlUrl()], {})
    await makeTable(url[0], 'INT', [10])
    const adopt = () => register({ url, business: 'N', numeric: true, above: 't.id' })
    await adopt()
    const taken = (await take(url[0], 50)).map(Number)
    await insert(url[0], taken)
    await adopt()
    expect((await doctor({ url, business: 'N', above: 't.id' })).ok).toBe(true)
    // Either member may own the even numbers, and this one is the other's.
    await insert(url[0], [taken[0] + 9])
    expect((await doctor({ url, business: 'N', above: 't.id' })).ok).toBe(false)
    await expect(adopt()).rejects.toThrow(`below ${taken[49] + 1}`)
  })

  test("a column that a sequence fills is read past the sequence's deleted keys", async ({ skip }) => {
    const url = await makeStore(newMysqlUrl(), {})
    const [{ version }] = await query(url, 'SELECT VERSION() AS version')
    skip(!version.includes('MariaDB'))
    await query(
      url,
      `CREATE SEQUENCE s NOCACHE; CREATE SEQUENCE down INCREMENT -1 MINVALUE 1 MAXVALUE 99 START 99;
      CREATE TABLE t (id INT DEFAULT nextval(s), code CHAR(9) DEFAULT CONCAT('7', nextval(s)), low INT DEFAULT nextval(down));
      INSERT INTO t (code) VALUES ('1'), ('2'), ('3'); DELETE FROM t WHERE id = 3`,
    )
    expect((await register({ url, business: 'N', numeric: true, above: 't.id' })).next).toBe('4')
    await expect(advance({ url, business: 'N', above: 't.code' })).rejects.toThrow(/is filled by concat/)
    await expect(advance({ url, business: 'N', above: 't.low' })).rejects.toThrow(/counts down/)
  })

  test('a format that the column cannot hold is refused', async () => {
    const url = await makeStore(newMysqlUrl(), {})
    await makeTable(url, 'INT', [])
    const format = '{date}{serial:4}'
    await expect(register({ url, business: 'N', format, above: 't.id' })).rejects.toThrow(/Widen t.id/)
  })

  test(
    'a slow input outlasts the idle limit of a session, and holds up no other command',
    { tags: 'full' },
    async () => {
      const url = await makeStore(newMysqlUrl())
      const ids = new PassThrough()
      const advancing = advance({ url, business: 'N', ids })
      await setTimeout(32_000)
      await register({ url, business: 'M' })
      ids.end('70')
      expect((await advancing).next).toBe('71')
    },
  )
})
