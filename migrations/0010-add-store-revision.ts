import type { AddColumns } from './add-columns.js'

export const migration: AddColumns = {
  table: 'idgen_store',
  columns: { revision: { mysql: 'BIGINT', sqlite: 'INTEGER', default: 0 } },
}
