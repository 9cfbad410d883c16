import { declareOffline } from './admin/shared/declared/offline.js'
import { withKey } from './admin/shared/keys.js'
import { checkOptions } from './base/input/options.js'
import { type ConnectOptions, EVENT_OPTION } from './config/options/connect.js'
import { type Declared, DECLARED_OPTIONS } from './config/options/declared.js'
import { readSettings } from './config/settings.js'
import { Generator, type Idgen } from './engine/generator.js'
import { MemorySource } from './sources/memory.js'

/**
 * The real engine and formats on counters in memory, for an application's unit tests. Each call starts the
 * numbering again.
 *
 * ```ts
 * const idgen = await connectInMemory({ businesses: { rows: { numeric: true } } })
 * await idgen.next('rows') // '1'
 * ```
 */
export async function connectInMemory(options: Declared & Pick<ConnectOptions, 'onEvent'>): Promise<Idgen> {
  checkOptions('connectInMemory', options, { ...DECLARED_OPTIONS, ...EVENT_OPTION })
  const businesses = await declareOffline(options, withKey)
  const source = new MemorySource(businesses)
  return new Generator({
    ...readSettings(options),
    source,
    claimIn: (_, business, count) => source.claimAsIfInTransaction(business, count),
    // A test that moves its fake clock on by a day still expects the next number.
    ignoresPauses: true,
  })
}
