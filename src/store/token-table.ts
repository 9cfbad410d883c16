import type { ConnectionPool } from '../database/connection-pool.js'
import type { Connection } from '../database/database.js'
import { lockingClause, NOW } from './sequence-row.js'
import type { TokenTable } from './store.js'

export function tokenTable(pool: ConnectionPool, member: string, signal: AbortSignal): TokenTable {
  return {
    member,
    create: (reserve, token) =>
      pool.use(signal, async (connection) => {
        // The pool tries again if a reply is lost.
        const insert = connection.dialect === 'mysql' ? 'INSERT IGNORE' : 'INSERT OR IGNORE'
        await connection.query(
          `${insert} INTO idgen_reserve (reserve_id, token, used_at) VALUES (?, ?, ${NOW[connection.dialect]})`,
          [reserve, token],
        )
      }),
    read: (reserve) => pool.use(signal, (connection) => readToken(connection, reserve, '')),
    swap: (reserve, from, to) =>
      pool.use(signal, async (connection) => {
        const { changed } = await connection.query(
          `UPDATE idgen_reserve SET token = ?, used_at = ${NOW[connection.dialect]} WHERE reserve_id = ? AND token = ?`,
          [to, reserve, from],
        )
        if (changed === 1) return to
        return readToken(connection, reserve, lockingClause(connection))
      }),
  }
}

async function readToken(connection: Connection, reserve: string, lock: string): Promise<string | undefined> {
  const { rows } = await connection.query(`SELECT token FROM idgen_reserve WHERE reserve_id = ?${lock}`, [
    reserve,
  ])
  return rows[0] && String(rows[0].token)
}
