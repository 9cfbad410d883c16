import type { Declared } from './admin/shared/declared/entry.js'
import { declareOffline } from './admin/shared/declared/offline.js'
import { withKey } from './admin/shared/keys.js'
import { checkOptions, FUNCTION, RECORD, TEXT } from './base/input/options.js'
import { type ConnectOptions, readSettings } from './config/connect-options.js'
import { Generator, type Idgen } from './engine/generator.js'
import { MemorySource } from './sources/memory.js'

/**
 * The real engine and formats on counters in memory, for an application's unit tests. Each call starts the
 * numbering again.
 *
 * ```ts
 * const idgen = await connectInMemory({ businesses: { SON: {} } })
 * ```
 */
export async function connectInMemory(options: Declared & Pick<ConnectOptions, 'onEvent'>): Promise<Idgen> {
  checkOptions('connectInMemory', options, { businesses: RECORD, file: TEXT, onEvent: FUNCTION })
  const businesses = await declareOffline(options, (definition) => withKey(definition, {}, false))
  return new Generator({ ...readSettings(options), source: new MemorySource(businesses) })
}
