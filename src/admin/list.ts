import type { StoreOptions } from '../config/address.js'
import { type BusinessInfo, describe } from './shared/describe.js'
import { loadBusinesses } from './shared/rows.js'

export async function list(
  options: StoreOptions & { business?: string | undefined },
): Promise<BusinessInfo[]> {
  const names = options.business === undefined ? [] : [options.business]
  return (await loadBusinesses(options, names)).map(describe)
}
