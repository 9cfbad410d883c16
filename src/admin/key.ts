import { IdgenError } from '../base/errors.js'
import type { StoreOptions } from '../config/address.js'
import { loadBusinesses, type Rows } from './shared/rows.js'

/** The key of a scrambled business, for safe keeping. */
export async function readKey(
  options: StoreOptions & { business: string },
): Promise<{ business: string; key: string }> {
  const [[{ name, key }]] = (await loadBusinesses(options, [options.business])) as [Rows]
  if (key) return { business: name, key }
  throw new IdgenError('INVALID_INPUT', `${name} has no key, as its format has no {scrambled:N}.`)
}
