import {
  type CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  MysqlIntrospector,
  MysqlQueryCompiler,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely'
import type { Connection, Param } from '../database/database.js'

/** Kysely on one of our connections, so that its statements get our deadlines and errors. */
export function kyselyOn(connection: Connection): Kysely<unknown> {
  const isMysql = connection.dialect === 'mysql'
  return new Kysely({
    dialect: {
      // For both dialects, as this adapter takes no lock. The caller holds a better one than Kysely's for
      // MySQL, which is shared by the whole server and whose failure is ignored.
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => new BridgeDriver(connection),
      createIntrospector: (db) => (isMysql ? new MysqlIntrospector(db) : new SqliteIntrospector(db)),
      createQueryCompiler: () => (isMysql ? new MysqlQueryCompiler() : new SqliteQueryCompiler()),
    },
  })
}

class BridgeDriver extends DummyDriver {
  readonly #connection: Connection

  constructor(connection: Connection) {
    super()
    this.#connection = connection
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    return {
      executeQuery: async <R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> => {
        const { rows, changed } = await this.#connection.query(sql, parameters as Param[])
        return { rows: rows as R[], numAffectedRows: BigInt(changed) }
      },
      streamQuery: () => {
        throw new Error('Migrations do not stream')
      },
    }
  }
}
