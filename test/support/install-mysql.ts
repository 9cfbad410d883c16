import { execFileSync } from 'node:child_process'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { ensureTool, findTool } from './tools.js'

const VERSION = '8.4.2'
/** Outside the project, as `npm ci` would otherwise throw half a gigabyte away at each run. */
const FOLDER = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), `idgen-tests/mysql-${VERSION}`)
/** It is written last, so an installation that was cut off has none. */
const SCRIPT = join(FOLDER, 'start-mysqld')

/** conda-forge builds MySQL for x86 only. */
export const needsEmulator = process.arch !== 'x64'

/** Installs MySQL from conda-forge, unless that has been done. Gives the path of a script that starts its server. */
export function installMysql() {
  if (process.platform !== 'linux') throw new Error('the tests install it on Linux only')
  const emulator = needsEmulator && ensureTool('qemu-x86_64-static', 'qemu-user-static')
  if (needsEmulator && !emulator) throw new Error('this machine needs an emulator for it')
  if (existsSync(SCRIPT)) return SCRIPT
  const micromamba = findTool('micromamba')
  if (!micromamba) throw new Error('micromamba is not on the PATH')

  console.error(`Installing MySQL ${VERSION} in ${FOLDER}...`)
  rmSync(FOLDER, { recursive: true, force: true })
  const source = ['--platform', 'linux-64', '--override-channels', '--channel', 'conda-forge']
  // The emulator needs x86 system libraries, and micromamba has to be told of a C library that it cannot see.
  const packages = [`mysql-server=${VERSION}`, 'sysroot_linux-64>=2.28']
  execFileSync(micromamba, ['create', '--yes', '--quiet', '--prefix', FOLDER, ...source, ...packages], {
    env: { ...process.env, CONDA_OVERRIDE_GLIBC: '2.28' },
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const emulation = emulator ? `"${emulator}" -L "${FOLDER}/x86_64-conda-linux-gnu/sysroot" ` : ''
  // With `exec`, the signals by which a test freezes or kills the server reach the server itself.
  writeFileSync(SCRIPT, `#!/bin/sh\nexec ${emulation}"${FOLDER}/bin/mysqld" "$@"\n`, { mode: 0o755 })
  return SCRIPT
}
