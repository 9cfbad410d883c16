import { expect, test } from 'vitest'
import { IdgenError } from '../../../src/index.js'
import { open, range, service, withMysql } from '../../support/fixtures.js'
import { engine } from '../../support/memory-source.js'
import { setUp } from './support.js'

const TOO_FEW = /reserve has only \d+ numbers/

test('callers who keep running out of time do not defeat the back-off', async () => {
  const { handle, source, clock } = await engine({ numeric: true })
  let attempts = 0
  source.beforeClaim = () => Promise.reject((attempts++, new IdgenError('UNREACHABLE', 'Down.')))
  for (let call = 0; call < 1000; call++) {
    handle.take(1 + (call % 7)).catch(() => {})
    await clock.advance(10)
  }
  expect(attempts).toBeLessThan(35)
})

test.each([0, 30, 70, 110, 140])(
  'a small request behind one that the source refuses gets a try of its own (%i ms a claim)',
  async (delayMs) => {
    const { handle, source, clock } = await engine({ numeric: true })
    const claim = source.claim.bind(source)
    source.claim = async (business, request) => {
      await clock.sleep(delayMs)
      if (request.needed > 99) throw new IdgenError('UNREACHABLE', 'Too many.')
      return claim(business, request)
    }
    const outcomes = Promise.all([handle.take(900_000).catch((error) => error.code), handle.take(2)])
    await clock.advance(5000)
    expect(await outcomes).toEqual(['UNREACHABLE', ['1', '2']])
  },
)

test('so does one behind several that are refused', async () => {
  const { handle, source, clock } = await engine({ numeric: true })
  const claim = source.claim.bind(source)
  source.claim = (business, request) =>
    request.needed > 99
      ? Promise.reject(new IdgenError('UNREACHABLE', 'Too many.'))
      : claim(business, request)
  const outcomes = Promise.all(
    [500_000, 50_000, 5000, 2].map((count) => handle.take(count).catch((error) => error.code)),
  )
  await clock.advance(5000)
  expect(await outcomes).toEqual(['UNREACHABLE', 'UNREACHABLE', 'UNREACHABLE', ['1', '2']])
})

withMysql('in an outage, a request for more than the reserve has', () => {
  test('neither fails those around it, nor makes them draw more than they need', async () => {
    const { proxy, connect } = await setUp()
    const handle = await (await connect({ timeoutMs: 4000 })).business('N')
    proxy.cut('drop')
    const outcomes = [35, 500_000, 40].map((count) => handle.take(count).catch((error) => error.message))
    expect(await Promise.all(outcomes)).toEqual([range(1, 35), expect.stringMatching(TOO_FEW), range(36, 75)])
    expect(await (await (await connect()).business('N')).take(800)).toHaveLength(800)
  })

  test('takes none of it through the service either, and is told why', async () => {
    const { proxy, url, file } = await setUp()
    const run = await service(['--db', url, '--reserve', file, '--business', 'N'])
    const handle = await (await open({ url: run.url, timeoutMs: 2000 })).business('N')
    proxy.cut('drop')
    await expect(handle.take(5000)).rejects.toThrow(TOO_FEW)
    expect((await fetch(`${run.url}/v1/ids/N?n=800`)).status).toBe(200)
  })
})
