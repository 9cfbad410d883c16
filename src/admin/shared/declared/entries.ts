import { IdgenError, toIdgenError } from '../../../base/errors.js'
import { ByName, toBusinessName } from '../../../base/input/business-name.js'
import { checkOptions } from '../../../base/input/options.js'
import { type Declared, DECLARED_SPEC, type Entry } from './entry.js'

export async function readEntries({ businesses, file }: Declared): Promise<Entry[]> {
  if ((businesses === undefined) === (file === undefined))
    throw new IdgenError('INVALID_INPUT', 'Give either businesses or file.')
  const entries =
    file === undefined
      ? Object.entries(businesses ?? {}).map(([business, settings]): Entry => {
          checkOptions(`businesses.${business}`, settings, DECLARED_SPEC)
          return { settings: { ...settings, business }, placeOf: () => `businesses.${business}` }
        })
      : (await import('./yaml-file.js')).readYamlFile(file)
  const seen = new ByName<Entry>()
  for (const entry of entries) {
    await blaming(entry, () => {
      const name = (entry.settings.business = toBusinessName(entry.settings.business))
      // It would still be there after a restore, when the business has had a key.
      if (entry.settings.newKey)
        throw new IdgenError(
          'INVALID_INPUT',
          '--new-key is for one run, and cannot be declared.',
          'Give a key-file, or use `idgen register` once.',
        )
      const first = seen.get(name)
      if (first)
        throw new IdgenError(
          'INVALID_INPUT',
          `${name} is declared already, at ${first.placeOf('')}.`,
          'Case does not tell names apart.',
        )
      seen.set(name, entry)
    })
  }
  return entries
}

/** Adds the entry's place to whatever `work` refuses. */
export async function blaming<T>(entry: Entry, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work()
  } catch (cause) {
    const { code, reason, nextStep } = toIdgenError(cause)
    throw new IdgenError(code, `${entry.placeOf(reason)}: ${reason}`, nextStep, { cause })
  }
}
