import { migration as createStore } from './0001-create-store.js'
import { migration as nameStore } from './0002-name-store.js'
import { migration as createReserve } from './0003-create-reserve.js'
import { migration as createSequence } from './0004-create-sequence.js'
import type { Migration } from './migration.js'

export const migrations: Readonly<Record<string, Migration>> = {
  '0001-create-store': createStore,
  '0002-name-store': nameStore,
  '0003-create-reserve': createReserve,
  '0004-create-sequence': createSequence,
}
