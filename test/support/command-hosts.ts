// Starting Node and loading mysql2 cost ten times what a command does, and the tests run thousands of commands. So most
// of them run in a host: a process that stays, and runs one command at a time as if it had just started.
import { spawn } from 'node:child_process'
import { rmSync } from 'node:fs'
import { BIN, isolatedEnv, outcomeOf, program } from './processes.js'

/** A host writes this on both of its outputs when a command has ended, and then the exit code. */
const END_OF_RUN = '\u0004end of run: '
const ENDING = new RegExp(`${END_OF_RUN}(\\d+)\\n$`)
const MOST_IDLE = 4

const idleHosts = []

/** Runs the command with no input, and gives what `start(...).done` would. */
export async function runInHost(args, { cwd, env, timeout }) {
  const host = idleHosts.pop() ?? startHost()
  const { stateDir, fullEnv } = isolatedEnv(env)
  const deadline = setTimeout(() => host.kill('SIGKILL'), timeout)
  host.send({ args, cwd, env: fullEnv })
  const [stdout, stderr] = await Promise.all([readRun(host, host.stdout), readRun(host, host.stderr)])
  clearTimeout(deadline)
  rmSync(stateDir, { recursive: true, force: true })
  if (host.connected && idleHosts.length < MOST_IDLE) idleHosts.push(host)
  else if (host.connected) host.disconnect()
  return outcomeOf({ code: stdout.code, stdout: stdout.text, stderr: stderr.text })
}

/** It ends by itself when the test's process does, as that closes its channel. */
function startHost() {
  const host = spawn(process.execPath, [program('command-host.cjs'), BIN, END_OF_RUN], {
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    env: isolatedEnv().fullEnv,
  })
  host.stdout.setEncoding('utf8')
  host.stderr.setEncoding('utf8')
  return host
}

/** Reads one output until the command has ended, or the host has ended with it. */
function readRun(host, output) {
  return new Promise((resolve) => {
    const chunks = []
    const finish = (text, code) => {
      output.off('data', onData)
      host.off('close', onClose)
      resolve({ text, code })
    }
    const onClose = (code) => finish(chunks.join(''), code)
    const onData = (chunk) => {
      chunks.push(chunk)
      // The ending is short, but it may be split between two chunks.
      const ending = ENDING.exec(chunks.slice(-2).join(''))
      if (ending) finish(chunks.join('').slice(0, -ending[0].length), Number(ending[1]))
    }
    output.on('data', onData)
    host.on('close', onClose)
  })
}
