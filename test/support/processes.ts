import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export const ROOT = join(import.meta.dirname, '../..')
export const BIN = join(ROOT, 'bin/idgen.cjs')

export function program(name) {
  return join(import.meta.dirname, 'programs', name)
}

/**
 * An environment without the developer's own settings, and with an empty state folder, as on a machine of its own.
 * `extra` can name another folder. idgen makes the folder at its first claim, and the caller removes it.
 */
export function isolatedEnv(extra = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(IDGEN_|DATABASE_URL$|CI$|NO_COLOR$|npm_)/.test(name),
  )
  const stateDir = join(tmpdir(), `idgen-state-${randomUUID()}`)
  return { stateDir, fullEnv: { ...Object.fromEntries(inherited), IDGEN_STATE_DIR: stateDir, ...extra } }
}

export function spawnIsolated(command, args, { env, ...options } = {}) {
  const { stateDir, fullEnv } = isolatedEnv(env)
  const child = spawn(command, args, { ...options, env: fullEnv })
  child.on('close', () => rmSync(stateDir, { recursive: true, force: true }))
  return child
}

export function outcomeOf({ code, stdout, stderr }) {
  return { code, stdout, stderr, lines: stdout.split('\n').filter(Boolean) }
}

/** Starts a process. `done` gives its exit code and everything it printed. */
export function start(command, args, { input, ...options } = {}) {
  const child = spawnIsolated(command, args, options)
  const run = { child, stdout: '', stderr: '' }
  child.stdout?.setEncoding('utf8').on('data', (text) => (run.stdout += text))
  child.stderr?.setEncoding('utf8').on('data', (text) => (run.stderr += text))
  child.stdin?.on('error', () => {}).end(input)
  run.done = once(child, 'close').then(([code]) => outcomeOf({ ...run, code }))
  return run
}

/** Starts `idgen serve`, and resolves once it listens. */
export async function startService(args, { bin = BIN, ...options } = {}) {
  const run = start(
    process.execPath,
    [bin, 'serve', ...(args.includes('--port') ? [] : ['--port', '0']), ...args],
    options,
  )
  run.url = await new Promise((resolve, reject) => {
    run.child.stderr.on('data', () => {
      const url = /listening on (\S+)/.exec(run.stderr)?.[1]
      if (url) resolve(url)
    })
    void run.done.then(({ stderr }) => reject(new Error(`The service ended: ${stderr}`)))
  })
  run.stop = (signal = 'SIGTERM') => {
    run.child.kill(signal)
    return run.done
  }
  return run
}
