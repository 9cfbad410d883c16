import { apply } from '../../admin/apply/apply.js'
import { printable } from '../../base/errors.js'
import type { OptionsOf } from '../../base/input/options.js'
import { APPLY_OPTIONS } from '../../config/options/declared.js'
import type { Context } from '../context.js'
import { tell } from '../output.js'

export async function runApply(
  context: Context,
  flags: OptionsOf<typeof APPLY_OPTIONS>,
  file = 'idgen.yaml',
): Promise<number> {
  const result = await apply({ ...flags, ...context.store(), file })
  const { changes, unchanged, undeclared, dryRun } = result
  const count = (wanted: string): number => changes.filter(({ action }) => action === wanted).length
  await context.report(result, () => [
    ...changes.map(({ action, business, differences }) => {
      const words = differences.map(
        ({ key, from, to }) => `${key} ${from === null ? to : `${from || "''"} -> ${to || "''"}`}`,
      )
      return printable(`${action} ${business}: ${words.join(', ') || 'complete it on every member'}`)
    }),
    dryRun
      ? `Would register ${count('register')} and alter ${count('alter')}; ${unchanged} unchanged.`
      : `Registered ${count('register')} and altered ${count('alter')}; ${unchanged} unchanged.`,
  ])
  if (undeclared.length > 0)
    tell(
      `note: not in ${file}, and left alone: ${undeclared.slice(0, 10).join(', ')}${undeclared.length > 10 ? ` and ${undeclared.length - 10} more` : ''}.`,
    )
  return flags.check && changes.length > 0 ? 1 : 0
}
