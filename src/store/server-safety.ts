import type { Connection } from '../database/database.js'
import { IdgenError } from '../errors.js'

export interface ServerSafety {
  /** `innodb_flush_log_at_trx_commit`; only 1 makes a commit survive a crash. */
  flushAtCommit: number
  /** Whether the operator has accepted less than that. */
  unsafeAllowed: boolean
  /** Our tables that are not InnoDB, as "name (engine)". */
  otherEngines: string | null
}

/** With `hasTables` false, it reads only what an empty database can tell. */
export async function readServerSafety(connection: Connection, hasTables = true): Promise<ServerSafety> {
  if (connection.dialect === 'sqlite') return { flushAtCommit: 1, unsafeAllowed: false, otherEngines: null }
  const { rows } = await connection.query(
    `SELECT @@innodb_flush_log_at_trx_commit AS flush_at_commit,
       ${hasTables ? '(SELECT allow_unsafe_durability FROM idgen_store WHERE id = 1)' : '0'} AS allowed,
       (SELECT GROUP_CONCAT(table_name, ' (', COALESCE(engine, 'a view'), ')') FROM information_schema.tables
        WHERE table_schema = DATABASE() AND table_name IN ('idgen_sequence', 'idgen_store', 'idgen_reserve')
          AND COALESCE(engine, '') <> 'InnoDB') AS other_engines`,
  )
  const row = rows[0]
  return {
    flushAtCommit: Number(row?.flush_at_commit),
    unsafeAllowed: Number(row?.allowed) === 1,
    otherEngines: row?.other_engines ? String(row.other_engines) : null,
  }
}

export function engineProblem({ otherEngines }: ServerSafety, label: string): IdgenError | undefined {
  if (!otherEngines) return undefined
  return new IdgenError(
    'UNSAFE_SERVER',
    `${otherEngines} on ${label} is not InnoDB, so a crash could undo claims and repeat IDs.`,
    'Convert it with ALTER TABLE ... ENGINE = InnoDB.',
  )
}

export function durabilityProblem(safety: ServerSafety, label: string): IdgenError | undefined {
  if (safety.flushAtCommit === 1) return undefined
  return new IdgenError(
    'UNSAFE_SERVER',
    `${label} has innodb_flush_log_at_trx_commit=${safety.flushAtCommit}, so a crash could undo claims and repeat IDs.`,
    'Set it to 1, or accept the risk with `idgen init --allow-unsafe-durability`.',
  )
}

export function refuseUnsafe(safety: ServerSafety, label: string): void {
  const problem =
    engineProblem(safety, label) ?? (safety.unsafeAllowed ? undefined : durabilityProblem(safety, label))
  if (problem) throw problem
}
