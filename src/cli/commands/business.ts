import { advance, type AdvanceSettings } from '../../admin/advance.js'
import { alter } from '../../admin/alter.js'
import { readKey } from '../../admin/key.js'
import { retire } from '../../admin/retire.js'
import type { BusinessSettings } from '../../admin/shared/business-settings.js'
import type { ColumnReading } from '../../admin/shared/column-bounds.js'
import type { BusinessInfo } from '../../admin/shared/describe.js'
import { printable } from '../../base/errors.js'
import type { Context } from '../context.js'

export async function runAlter(context: Context, flags: BusinessSettings, business: string): Promise<void> {
  const result = await alter({ ...flags, ...context.store(), business })
  await context.report(result, () => [
    `Altered ${result.business}. Running processes follow at their next claim.`,
    ...details(result),
  ])
}

export async function runAdvance(context: Context, flags: AdvanceSettings, business: string): Promise<void> {
  const result = await advance({ ...flags, ...context.store(), business })
  await context.report(result, () => [
    ...readings(result.columns),
    `${result.business} goes on from ${result.next} (it was at ${result.previousNext}).${result.halted ? ' It stays halted: now run `idgen resume`.' : result.wasHalted ? ' The halt is lifted.' : ''}`,
    `Running processes drop what they hold below ${result.floor} at their next check: a service within 2 s, the library within 30 s. Until then they may still hand it out.`,
  ])
}

export async function runRetire(
  context: Context,
  flags: { undo?: boolean },
  business: string,
): Promise<void> {
  const result = await retire({ ...flags, ...context.store(), business })
  await context.report(result, () => [
    result.retired
      ? `Retired ${result.business}. Running processes stop at their next check.`
      : `${result.business} is in use, and goes on from ${result.next}.`,
  ])
}

export function details(info: BusinessInfo): string[] {
  return [
    field('format', info.format),
    ...(info.geneMod === null ? [] : [field('gene-mod', info.geneMod)]),
    ...(info.format.includes('{date') ? [field('timezone', info.timezone)] : []),
    field(
      'step',
      info.step === info.maxStep ? `${info.step}, fixed` : `${info.step}, growing to ${info.maxStep}`,
    ),
    field('next', `${info.next}${info.halted ? ' (HALTED)' : ''}${info.retired ? ' (RETIRED)' : ''}`),
    ...(info.members ?? []).map(({ share, stride, next, halted }) => {
      return field(`share ${share}/${stride}`, `next ${next}${halted ? ' (HALTED)' : ''}`)
    }),
    field('max', info.max),
    ...(info.description ? [field('description', info.description)] : []),
  ]
}

export function field(name: string, value: string | number): string {
  return `  ${name.padEnd(12)}${printable(String(value))}`
}

export function readings(columns: ColumnReading[] = []): string[] {
  const isSet = new Set(columns.map(({ database }) => database)).size > 1
  return columns.map(({ database, column, next, max }) =>
    printable(`Read ${column}${isSet ? ` on ${database}` : ''}: free from ${next}, holds up to ${max}.`),
  )
}

export async function runKey(context: Context, _flags: object, business: string): Promise<void> {
  const result = await readKey({ ...context.store(), business })
  await context.report(result, () => [result.key])
}
