import { expect, test } from 'vitest'
import { IdgenError } from '../../src/base/errors.js'
import { MemberHalts } from '../../src/sources/set/member-halts.js'

test('numbers that a halt has overtaken are refused, but only from that member and for that business', () => {
  const halts = new MemberHalts()
  const ask = (member) => halts.listenTo({ storeRow: { member } })
  const [halt, segment] = [new IdgenError('HALTED', 'Halted.'), { first: 1n, floor: 0n }]
  const [early, other] = [ask('a'), ask('b')]
  ask('a')('N', halt)
  expect([early('N', segment), early('M', segment), other('N', segment)]).toEqual([halt, segment, segment])
  expect(halts.membersOf('N')).toEqual(['a'])
  expect([ask('a')('N', segment), halts.membersOf('N')]).toEqual([segment, []])
})
