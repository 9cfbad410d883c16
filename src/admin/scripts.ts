import { IdgenError } from '../base/errors.js'
import { formatOf } from '../format/format.js'
import { initScript, registerScript } from '../sql/mysql/scripts.js'
import { type RegisterSettings, toNewRow } from './shared/new-row.js'

/** The MySQL script that does what `init` does, for a DBA to review and apply. Safe to repeat. */
export function initSql(options: { allowUnsafeDurability?: boolean | undefined } = {}): string {
  return initScript(options.allowUnsafeDurability ?? false)
}

/** The MySQL script that does what `register` does, with the same refusals. */
export function registerSql(settings: RegisterSettings): string {
  const row = toNewRow(settings)
  const { isScrambled, periods } = formatOf(row)
  const refuse = (reason: string, nextStep: string): never => {
    throw new IdgenError('INVALID_INPUT', reason, nextStep)
  }
  if (settings.above !== undefined)
    refuse('--above has to read the table, and --sql makes no connection.', 'Use --start.')
  if (periods && row.value > 0n)
    refuse(
      "A serial's --start is for today, and a script may be run on any day.",
      'Use `idgen advance --to` afterwards.',
    )
  if (isScrambled && !row.key)
    refuse(
      'A script that drew a key would draw another each time that it is made.',
      'Make one with `openssl rand -hex 32 > FILE`, and pass --key-file FILE.',
    )
  return registerScript(row, settings.allowOverlap ?? false)
}
