/**
 * A migration that only adds columns, and so locks no older release out. A released one is never edited.
 */
export interface AddColumns {
  table: 'idgen_store' | 'idgen_sequence'
  /** Each has a default or may be NULL, as older releases insert rows without it. */
  columns: Record<string, { mysql: string; sqlite: string; default: string | number | null }>
  /** Gives the existing rows their values. Everything here is SQL. */
  fill?: (server: { canary: string; life: string; now: string }) => {
    set: Record<string, string>
    when: string
  }
}
