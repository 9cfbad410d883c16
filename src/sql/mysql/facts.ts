import { hasCode } from '../../base/errors.js'
import type { ServerFacts } from '../dialect.js'
import type { Result, Session } from '../session.js'

export async function readFacts(connection: Session): Promise<ServerFacts> {
  const names =
    'rpl_semi_sync|slaves_|log_bin$|read_only|innodb_read_only|offline_mode|group_replication_group_name'
  const facts: ServerFacts = new Map()
  for (const kind of ['VARIABLES', 'STATUS']) {
    const { rows } = await connection.query(`SHOW GLOBAL ${kind} WHERE Variable_name REGEXP '^(${names})'`)
    for (const row of rows) {
      const name = String(row.Variable_name).toLowerCase()
      facts.set(
        name.replace('_source', '_master').replace(/_replica$/, '_slave'),
        String(row.Value).toUpperCase(),
      )
    }
  }
  const { rows } = await connection.query('SELECT UNIX_TIMESTAMP() AS now')
  facts.set('clock_ahead', String(Number(rows[0]?.now) - Math.floor(Date.now() / 1000)))
  facts.set('cluster', connection.cluster ? 'ON' : 'OFF')
  if (!facts.has('slaves_connected')) await countAsMariaDbDoes(connection, facts)
  return facts
}

/** MySQL has no counters of replication. One that this user has no grant to see is left out. */
async function countAsMariaDbDoes(connection: Session, facts: ServerFacts): Promise<void> {
  const ifAllowed = (sql: string): Promise<Result | undefined> =>
    connection
      .query(sql)
      .catch((error: unknown) =>
        hasCode(error, 'ACCESS_DENIED', 'FAILED') ? undefined : Promise.reject(error),
      )
  const channels = (await ifAllowed('SHOW REPLICA STATUS'))?.rows
  if (channels)
    facts.set('slaves_running', String(channels.filter((row) => row.Replica_SQL_Running === 'Yes').length))
  // Without PROCESS the list of processes is silently cut short, while this table is refused.
  if (!(await ifAllowed('SELECT COUNT(*) FROM information_schema.innodb_trx'))) return
  const dumps = await ifAllowed(
    "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'",
  )
  if (dumps) facts.set('slaves_connected', String(dumps.rows.length))
}

export async function readStart(connection: Session): Promise<number> {
  const status = '/*M! information_schema.global_status */ /*!80000 performance_schema.global_status */'
  const { rows } = await connection.query(
    `SELECT UNIX_TIMESTAMP() - variable_value AS start FROM ${status} WHERE variable_name = 'Uptime'`,
  )
  return Number(rows[0]?.start)
}
