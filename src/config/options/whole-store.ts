// The options of the commands that act on a store as a whole.
import { BOOLEAN } from '../../base/input/kinds.js'
import type { OptionsOf } from '../../base/input/options.js'

export const SET_OPTION = {
  /** Make the listed databases one set. */
  set: { kind: BOOLEAN, help: 'make the databases one set, each with its own share of the numbers' },
}

export const DURABILITY_OPTION = {
  /** Accept, for good, a server that can lose acknowledged commits and so repeat IDs. */
  allowUnsafeDurability: { kind: BOOLEAN, help: 'accept a server that can lose commits, and so repeat IDs' },
}

export const RESUME_OPTIONS = {
  /** Only show where each business would go on. */
  dryRun: { kind: BOOLEAN, help: 'only show where each business would go on' },
  /** Leave no gap, because you know that nothing was claimed after the dump or copy was made. */
  moved: { kind: BOOLEAN, help: 'nothing was claimed after the dump or copy was made, so leave no gap' },
}

export interface ResumeSettings extends OptionsOf<typeof RESUME_OPTIONS> {}

export const DOWN_OPTIONS = {
  /** Undo every migration, and not just the last. */
  all: { kind: BOOLEAN, help: 'undo every migration' },
  /** Drop counters even if they have issued IDs. */
  force: { kind: BOOLEAN, help: 'drop counters even if they have issued IDs' },
}

export interface DownOptions extends OptionsOf<typeof DOWN_OPTIONS> {}
