import { IdgenError } from '../../base/errors.js'
import { sameDatabase } from '../../sources/set/one-set.js'
import type { NewRow } from '../../sql/tables/registration.js'
import { readNames } from '../../sql/tables/sequence.js'
import { writeMembers } from '../../sql/tables/store.js'
import { type Member, withLocks } from '../shared/members.js'
import { findRows } from '../shared/rows.js'
import { narrow, spread } from '../shared/shares.js'

/** Makes databases one set. Every step is safe to stop after, and a repeat does the rest. */
export async function formSet(listed: Member[]): Promise<void> {
  for (const member of listed) {
    const twin = listed.find((other) => other !== member && other.store.member === member.store.member)
    if (twin) throw sameDatabase(member.label, twin.label)
  }
  await withLocks(listed, async (members) => {
    const names = await Promise.all(members.map(({ connection }) => readNames(connection)))
    const inUse = members.filter((_, index) => names[index]?.length)
    const order = chooseOrder(members, inUse)
    const set = order.map((id) => members.find((member) => member.store.member === id) as Member)
    // The newcomers learn of the set first, so that they refuse to work alone.
    for (const { connection } of set.slice(1)) await writeMembers(connection, order)
    const starts: NewRow[] = []
    for (const name of new Set(names.flat())) {
      const rows = await findRows(set, name)
      if (rows) starts.push(await narrow(set, rows))
    }
    // The first member learns of it once its rows are narrowed, since a member refuses any that is not.
    for (const { connection } of set.slice(0, 1)) await writeMembers(connection, order)
    await spread(set, starts)
  })
}

/** The ids in order of share: as already recorded, or else with the database that is in use first. */
function chooseOrder(members: Member[], inUse: Member[]): string[] {
  const ids = members.map((member) => member.store.member)
  const recorded = members.map((member) => member.store.members).filter((list) => list.length > 0)
  const order = recorded[0] ?? [...new Set([...inUse.map((member) => member.store.member), ...ids])]
  if (
    recorded.some((list) => list.join() !== order.join()) ||
    order.toSorted().join() !== ids.toSorted().join()
  ) {
    throw new IdgenError(
      'REFUSED',
      'One of these databases already belongs to a set with other members, and membership cannot change.',
      'List exactly the members that the set was made with.',
    )
  }
  const intruder = inUse.find(({ store }) => store.members.length === 0 && store.member !== order[0])
  if (!intruder) return order
  throw new IdgenError(
    'REFUSED',
    `${intruder.label} has businesses of its own, whose numbers would overlap the set's.`,
    'Only one of the databases may be in use; the others must be empty.',
  )
}
