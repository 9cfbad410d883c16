import { randomBytes } from 'node:crypto'
import { invalidOption, OptionError, quoted } from '../../base/errors.js'
import { readText } from '../../config/read-text.js'
import type { Definition } from '../../format/definition.js'
import { isKey } from '../../format/ff1.js'
import { formatOf } from '../../format/format.js'
import type { Member } from './members.js'

/** The error never repeats what the file holds. */
export function readKeyFile(path: string): string {
  const key = readText(path, 'the key file').trim().toLowerCase()
  if (isKey(key)) return key
  throw invalidOption(
    'keyFile',
    `${quoted(path)} does not hold a key.`,
    'It needs 32, 48 or 64 hex digits, as `idgen key` prints.',
  )
}

/** Gives a scrambled business that has no key its first, unless it looks as if it has had one before. */
export function withKey<D extends Definition>(
  definition: D,
  { newKey }: { newKey?: boolean | undefined },
  doubt: string | false,
): D {
  if (definition.key || !formatOf(definition).isScrambled) return definition
  if (!doubt || newKey) return { ...definition, key: randomBytes(32).toString('hex') }
  throw new OptionError(
    'REFUSED',
    'keyFile',
    `${definition.name} may have had a key before, as ${doubt}. Under another, its IDs could repeat wherever it starts.`,
    (spell) =>
      `Give its old key with ${spell('keyFile')}, or pass ${spell('newKey')} if it has never had one.`,
  )
}

export function doubtAboutKey(members: Member[], start: bigint): string | false {
  return start > 1n
    ? 'it does not start at 1'
    : members.some(({ store }) => store.wasResumed) && 'this store has been restored from a backup'
}
