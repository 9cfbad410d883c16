import { systemClock } from '../base/clock.js'
import { type Integer, toInteger } from '../base/input/integer.js'
import { type IdgenEvent, shielded } from '../engine/events.js'
import type { GeneratorOptions } from '../engine/generator.js'
import type { Source } from '../engine/source.js'
import { STEP_LIMIT } from '../format/definition.js'
import type { StoreOptions } from './address.js'

export interface ConnectOptions extends StoreOptions {
  /** Your own store or tier, in place of `url`. */
  source?: Source | undefined
  /** The service's token, with an `http(s)://` URL. */
  token?: string | undefined
  /** The path of a file that keeps numbers against a database outage. */
  reserve?: string | undefined
  /** How many numbers the reserve keeps per business. 100 steps by default. */
  reserveSize?: Integer | undefined
  /** How long a caller may wait. 5000 by default. */
  timeoutMs?: number | undefined
  /** A smaller step than the business's, for a short-lived process. */
  step?: Integer | undefined
  /** How often a process that holds numbers checks for a halt or an `advance`. 30,000 by default. */
  checkEveryMs?: number | undefined
  /** Hears of claims, swaps, outages and the reserve. What it throws is ignored. */
  onEvent?: ((event: IdgenEvent) => void) | undefined
}

export type Settings = Omit<GeneratorOptions, 'source'>

export function readSettings(options: ConnectOptions): Settings {
  const { timeoutMs = 5000, checkEveryMs = 30_000, step, onEvent } = options
  return {
    clock: systemClock,
    timeoutMs: toInteger(timeoutMs, 'timeoutMs', 1, 3_600_000),
    checkEveryMs: toInteger(checkEveryMs, 'checkEveryMs', 10, 86_400_000),
    step: step === undefined ? undefined : toInteger(step, 'step', 1, STEP_LIMIT),
    emit: shielded(onEvent),
  }
}
