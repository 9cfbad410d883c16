import { either, FLAG, type Spec, TEXT, TEXTS } from '../../../base/input/options.js'
import { type BusinessSettings, SETTINGS_SPEC } from '../business-settings.js'
import type { Above } from '../column-bounds.js'

/** A business as a file or a program declares it. */
export interface DeclaredSettings extends BusinessSettings {
  above?: Above | undefined
  retired?: boolean | undefined
}

/** Businesses by name, or the YAML file that holds them. */
export interface Declared {
  businesses?: Record<string, DeclaredSettings> | undefined
  file?: string | undefined
}

export interface Entry {
  settings: DeclaredSettings & { business: string }
  /** Where it was declared; in a file, the line of the key that `message` is about. */
  placeOf: (message: string) => string
}

export const DECLARED_SPEC: Spec<DeclaredSettings> = {
  ...SETTINGS_SPEC,
  above: either(TEXT, TEXTS),
  retired: FLAG,
}
