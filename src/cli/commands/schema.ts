import { existsSync } from 'node:fs'
import { init, type InitOptions } from '../../admin/init/init.js'
import { migrateDown, migrateStatus } from '../../admin/migrate.js'
import { initSql } from '../../admin/scripts.js'
import { IdgenError, printable } from '../../base/errors.js'
import type { DownOptions } from '../../sql/schema/migrator.js'
import type { Context } from '../context.js'
import { EMBEDDED_URL } from '../environment.js'
import { onlyOnce, tell } from '../output.js'

type InitFlags = Omit<InitOptions, 'url'> & { sql?: boolean }

export async function runInit(context: Context, flags: InitFlags): Promise<void> {
  if (flags.sql) {
    if (flags.set)
      throw new IdgenError(
        'INVALID_INPUT',
        '--set has to connect.',
        'Apply --sql on each member, then run --set.',
      )
    if (flags.wait) throw new IdgenError('INVALID_INPUT', '--sql makes no connection, so it takes no --wait.')
    context.refuseStore('--sql')
    const sql = initSql(flags)
    return context.report({ sql }, () => [sql.trimEnd()])
  }
  const store = context.store()
  if (process.env.CI && !context.choice?.chosenBy && !existsSync(EMBEDDED_URL.replace('sqlite:', ''))) {
    throw new IdgenError(
      'INVALID_SETTINGS',
      'CI is set and no database is named, so a new embedded store would restart the numbering in every job.',
      `Set IDGEN_DATABASE_URL, or pass --db ${EMBEDDED_URL} if a throwaway store is what you want.`,
    )
  }
  const onWait = onlyOnce((error) => tell(`Waiting: ${error.reason}`))
  const result = await init({ ...flags, ...store, onWait })
  await context.report(result, () => [
    ...result.databases.map(({ database, applied }) => {
      return applied.length > 0
        ? `Applied ${applied.length} migration${applied.length > 1 ? 's' : ''} to ${database}.`
        : `${database} is up to date.`
    }),
    ...(result.members > 1 ? [`The store is a set of ${result.members} databases.`] : []),
  ])
}

export async function runStatus(context: Context): Promise<number> {
  const statuses = await migrateStatus(context.store())
  await context.report(statuses, () =>
    statuses.flatMap((status) => [
      status.database,
      ...(['applied', 'pending', 'unknown'] as const).flatMap((state) =>
        status[state].map((name) => `  ${state}  ${printable(name)}`),
      ),
    ]),
  )
  if (statuses.every((status) => status.pending.length === 0)) return 0
  tell('Migrations are pending. Apply them with `idgen init`.')
  return 1
}

export async function runDown(context: Context, flags: DownOptions): Promise<void> {
  const results = await migrateDown({ ...flags, ...context.store() })
  await context.report(results, () =>
    results.map(({ database, undone }) => `Undid ${undone.join(', ') || 'nothing'} on ${database}.`),
  )
}
