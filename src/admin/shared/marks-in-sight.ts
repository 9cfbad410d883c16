import { ignore } from '../../base/errors.js'
import { parseAddresses } from '../../config/address.js'
import type { StateOption, StoreOptions } from '../../config/options/store.js'
import type { Mark } from '../../row/marks.js'
import type { SequenceRow } from '../../row/row.js'
import { MachineMemory } from '../../sources/machine-memory.js'
import { processMarks } from '../../sources/mark-book.js'
import { openDatabase } from '../../sql/open-database.js'

export type MarksOf = (row: SequenceRow) => Mark[]

/** The marks that a command can see: those of its own process, and of this machine if it has a state folder. */
export function marksInSight(options: StoreOptions & StateOption): MarksOf {
  const { stateDir } = options
  const memory = stateDir === undefined ? undefined : new MachineMemory({ folder: stateDir, emit: ignore })
  const addresses = parseAddresses(options).flatMap((address) => openDatabase(address).addresses())
  return ({ name, store: { member } }) => [
    processMarks.markOf(name, member),
    ...(memory?.read({ addresses, member, business: name }) ?? []),
  ]
}
