import { ignore } from '../engine/events.js'
import { IdgenError } from '../errors.js'
import type { Connection } from './database.js'

const WAIT_SECONDS = 60
/** Lock names are server-wide, and at most 64 characters. */
export const ADMIN_LOCK_NAME = "CONCAT('idgen:', SHA2(LOWER(DATABASE()), 224))"

/** Runs `work` while no other administrative change can. On MySQL, claims go on meanwhile. */
export async function withAdminLock<T>(connection: Connection, work: () => Promise<T>): Promise<T> {
  if (connection.dialect === 'sqlite')
    return connection.inTransaction ? work() : inTransaction(connection, work)
  // Short waits, so that a frozen server is still noticed within the usual deadline.
  for (let waited = 0; waited < WAIT_SECONDS; waited++) {
    const { rows } = await connection.query(`SELECT GET_LOCK(${ADMIN_LOCK_NAME}, 1) AS locked`)
    if (Number(rows[0]?.locked) !== 1) continue
    return work().finally(() => connection.query(`DO RELEASE_LOCK(${ADMIN_LOCK_NAME})`).catch(ignore))
  }
  throw new IdgenError(
    'BUSY',
    `Another idgen command has been changing ${connection.label} for ${WAIT_SECONDS} s.`,
    'Try again when it has finished.',
  )
}

async function inTransaction<T>(connection: Connection, work: () => Promise<T>): Promise<T> {
  await connection.query('BEGIN IMMEDIATE', [], WAIT_SECONDS * 1000)
  try {
    const result = await work()
    await connection.query('COMMIT')
    return result
  } catch (error) {
    await connection.query('ROLLBACK').catch(ignore)
    throw error
  }
}
