import { once } from 'node:events'
import { stripVTControlCharacters } from 'node:util'
import { onTestFinished } from 'vitest'
import { BIN, spawnIsolated } from './processes.js'

export const CTRL_C = '\u0003'
export const CTRL_D = '\u0004'

const PROMPT = /(1 to \d|yes or no|\(Enter [^)]*\)): $/

/**
 * Runs the command on a pseudo-terminal, which util-linux's `script` makes. Each of `dialogue` is a question that must
 * come next, and the answer to type, or a function that gives it. It gives the exit code, and all that the terminal showed.
 */
export async function converse(args, dialogue, { url, cwd, env }) {
  const command = `"${process.execPath}" "${BIN}" ${args}`
  const child = spawnIsolated('script', ['-qec', command, '/dev/null'], {
    cwd,
    env: { IDGEN_DATABASE_URL: [url].flat().join(' '), NO_COLOR: '1', ...env },
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  const unanswered = [...dialogue]
  let raw = ''
  let answeredAt = 0
  let mismatch
  const screenFrom = (start) => stripVTControlCharacters(raw.slice(start)).replaceAll('\r', '')
  child.stdout.setEncoding('utf8').on('data', (text) => {
    raw += text
    const latest = screenFrom(answeredAt)
    if (!PROMPT.test(latest)) return
    answeredAt = raw.length
    const [question, answer] = unanswered.shift() ?? []
    const isExpected = question && latest.replace(/\s+/g, ' ').includes(question)
    if (!isExpected) mismatch ??= `Expected ${question ?? 'no more questions'}, but got:\n${latest}`
    const given = typeof answer === 'function' ? answer() : answer
    const typed = isExpected ? given : CTRL_C
    child.stdin.write([CTRL_C, CTRL_D].includes(typed) ? typed : `${typed}\r`)
  })
  const [code] = await once(child, 'close')
  const screen = screenFrom(0)
  if (mismatch) throw new Error(mismatch)
  if (unanswered.length > 0) throw new Error(`It never asked ${unanswered[0][0]}:\n${screen}`)
  return { code, screen, text: screen.replace(/\s+/g, ' ') }
}
