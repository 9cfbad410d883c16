import type { StoreOptions } from '../config/address.js'
import { findCollisions } from '../format/collision.js'
import { formatOf, NUMERIC_FORMAT, partOf } from '../format/format.js'
import { loadBusinesses } from './shared/rows.js'

/** The file that `apply` reads, for the businesses of a store. It holds no counter and no key. */
export async function listYaml(options: StoreOptions & { business?: string | undefined }): Promise<string> {
  const rows = (await loadBusinesses(options, options.business === undefined ? [] : [options.business])).map(
    ([row]) => row,
  )
  const overlapping = new Set(findCollisions(rows, Infinity).flat())
  const businesses = rows.map((row) => {
    const { parts, ceiling } = formatOf(row)
    const settings = {
      ...(row.format === NUMERIC_FORMAT ? { numeric: true } : { format: row.format }),
      'gene-mod': row.geneMod ?? undefined,
      timezone: partOf(parts, 'date') || row.timezone !== 'UTC' ? row.timezone : undefined,
      step: row.step,
      'max-step': row.maxStep,
      max: row.max === ceiling ? undefined : row.max,
      description: row.description || undefined,
      'allow-overlap': overlapping.has(row.name) || undefined,
      retired: row.retired || undefined,
    }
    return [row.name, settings] as const
  })
  const { stringify } = await import('yaml')
  return stringify({ businesses: new Map(businesses) }, { lineWidth: 0, blockQuote: false })
}
