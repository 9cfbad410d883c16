import type { ColumnRange } from '../admin/shared/column-bounds.js'
import type { BusinessInfo } from '../admin/shared/describe.js'
import { printable } from '../base/errors.js'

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

export function readings(columns: ColumnRange[] = []): string[] {
  const isSet = new Set(columns.map(({ database }) => database)).size > 1
  return columns.map(({ database, column, next, max }) =>
    printable(`Read ${column}${isSet ? ` on ${database}` : ''}: free from ${next}, holds up to ${max}.`),
  )
}
