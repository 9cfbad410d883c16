import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished } from 'vitest'
import { cli } from '../support/fixtures.js'
import { BIN, program, ROOT, start } from '../support/processes.js'

/** The release under test, in the shape of a past one. */
export const CURRENT = { bin: BIN, library: join(ROOT, 'dist/lib/src/index.js'), cli }

export const REGISTER_N = 'register N --numeric --step 10 --max-step 10'

export async function succeed(release, commands, options) {
  for (const command of commands)
    expect(await release.cli(command, options), command).toMatchObject({ code: 0 })
}

/** Clients of any release that use the business N without a break. A warning counts as a failure. */
export class Fleet {
  ids = []
  failures = []
  /** How many calls each client has had answered, by its name. */
  #answered = new Map()
  #workers = []
  #ends: Promise<unknown>[] = []
  #isRunning = true

  constructor() {
    onTestFinished(() => this.stop('SIGKILL'))
  }

  /** Runs these commands over and over. */
  addCommands(name, release, commands, options) {
    this.#repeat(name, async () => {
      for (const command of commands) {
        const lines = linesOf(await release.cli(command, options))
        if (command.startsWith('take')) this.ids.push(...lines)
      }
    })
  }

  addHttpClient(name, serviceUrl) {
    this.#repeat(name, async () => {
      const answer = await (await fetch(`${serviceUrl}/v1/ids/N?n=7`)).json()
      if (!answer.ids) throw new Error(JSON.stringify(answer))
      this.ids.push(...answer.ids)
    })
  }

  addLibrary(name, release, url) {
    const { child, done } = start(process.execPath, [program('upgrade-worker.js'), release.library, url])
    this.#workers.push(child)
    this.#answered.set(name, 0)
    child.stdout.on('data', () => this.#countAnswer(name))
    const end = done.then((result) => void this.ids.push(...linesOf(result)))
    this.#ends.push(end.catch((error) => this.failures.push(`${name}: ${error.message}`)))
  }

  /** Waits until every client has made a whole call that began after this one. */
  async progress() {
    const before = new Map(this.#answered)
    const waiting = () => [...before.keys()].filter((name) => this.#answered.get(name) < before.get(name) + 2)
    await expect.poll(() => (this.failures.length > 0 ? [] : waiting()), { timeout: 60_000 }).toEqual([])
    expect(this.failures).toEqual([])
  }

  async stop(signal = 'SIGTERM') {
    this.#isRunning = false
    for (const child of this.#workers) child.kill(signal)
    await Promise.all(this.#ends)
  }

  #repeat(name, call) {
    this.#answered.set(name, 0)
    const run = async () => {
      for (; this.#isRunning; await sleep(20)) {
        try {
          await call()
          this.#countAnswer(name)
        } catch (error) {
          this.failures.push(`${name}: ${error.message}`)
        }
      }
    }
    this.#ends.push(run())
  }

  #countAnswer(name) {
    this.#answered.set(name, this.#answered.get(name) + 1)
  }
}

function linesOf({ code, lines, stderr }) {
  if (code !== 0 || stderr !== '') throw new Error(`exit ${code}: ${stderr}`)
  return lines
}
