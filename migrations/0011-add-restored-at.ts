import type { AddColumns } from './add-columns.js'

export const migration: AddColumns = {
  table: 'idgen_store',
  columns: { restored_at: { mysql: 'BIGINT', sqlite: 'INTEGER', default: 0 } },
  // 0.2.0 did not record when it resumed a store, so that is taken to be now.
  fill: ({ now }) => ({
    set: { restored_at: now },
    when: 'EXISTS (SELECT 1 FROM idgen_store WHERE was_resumed = 1 AND restored_at = 0)',
  }),
}
