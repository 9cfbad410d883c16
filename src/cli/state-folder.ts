import { homedir } from 'node:os'
import { isAbsolute, join } from 'node:path'
import { orNothing } from '../base/or-nothing.js'
import type { Environment } from './environment.js'

/** Where this machine remembers its numbers. Undefined for a user who has no home folder. */
export function chooseStateFolder(environment: Environment): string | undefined {
  const chosen = environment.get('IDGEN_STATE_DIR')
  if (chosen !== undefined) return chosen
  // The XDG specification says to pass over a path that is empty or relative.
  const base = [process.env.XDG_STATE_HOME, orNothing(platformFolder)].find(
    (path) => path && isAbsolute(path),
  )
  return base && join(base, 'idgen')
}

function platformFolder(): string | undefined {
  if (process.platform === 'win32') return process.env.LOCALAPPDATA
  return join(homedir(), process.platform === 'darwin' ? 'Library/Application Support' : '.local/state')
}
