import { register } from '../../admin/register.js'
import { registerSql } from '../../admin/scripts.js'
import type { OptionsOf } from '../../base/input/options.js'
import type { RegisterSettings } from '../../config/options/business.js'
import { details, field, columnLines } from '../business-text.js'
import { Context } from '../context.js'
import { SQL_FLAG } from '../flags.js'
import { printMessage } from '../output.js'
import { wrapped } from '../text.js'

export async function runRegister(
  context: Context,
  { sql: wantsScript, ...flags }: RegisterSettings & OptionsOf<typeof SQL_FLAG>,
  business: string,
): Promise<void> {
  if (wantsScript) {
    context.refuseStore('--sql')
    const sql = registerSql({ ...flags, business })
    return context.report({ sql }, () => [sql.trimEnd()])
  }
  const result = await register({ ...flags, ...context.store(), business })
  await context.report(result, () => [
    ...columnLines(result.columns),
    result.created ? `Registered ${result.business}.` : `${result.business} is already registered.`,
    ...details(result),
    field('sample', `${result.sample} (not claimed: do not use it)`),
    ...(result.shardCounts.length > 0
      ? wrapped(`The gene suits ${result.shardCounts.join(', ')} shards.`)
      : []),
  ])
  if (result.created) {
    for (const advice of result.notes) printMessage(`note: ${advice}`)
  }
  if (result.differences.length > 0) {
    const words = result.differences.map(quoteForShell)
    printMessage(
      `Its settings differ, and were left as they are. To change them: idgen alter ${result.business} ${words.join(' ')}`,
    )
  }
}

function quoteForShell(word: string): string {
  return /^[\w-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`
}
