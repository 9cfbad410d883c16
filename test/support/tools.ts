import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

export function findTool(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path))
}

/** Installs a Debian package if its tool is missing and we are root. Otherwise it says how. */
export function ensureTool(name, debianPackage) {
  const install = `apt-get install -y --no-install-recommends ${debianPackage}`
  if (!findTool(name) && process.getuid?.() === 0 && findTool('apt-get')) {
    console.error(`Installing ${debianPackage}...`)
    execSync(`apt-get update -qq && DEBIAN_FRONTEND=noninteractive ${install} -qq`, {
      stdio: ['ignore', 'ignore', 2],
    })
  }
  if (!findTool(name)) console.error(`${name} is missing. Install it with: sudo ${install}`)
  return findTool(name)
}

/** Says that some tests cannot run here. Under CI that is a failure, as nobody would read it. */
export function skipOrFail(tests, reason) {
  if (process.env.CI) throw new Error(`CI may not skip ${tests}, but ${reason}.`)
  console.error(`SKIPPING ${tests}, as ${reason}.`)
}
