import { createInterface } from 'node:readline'
import { isatty } from 'node:tty'
import { IdgenError, printable } from '../base/errors.js'
import type { Output } from './output.js'
import { colour, wrapped } from './text.js'

export function hasTerminal(): boolean {
  return isatty(0) && isatty(1)
}

/** The operator has said no, or has ended the questions with Ctrl+C or Ctrl+D. */
export function stopped(nextStep?: string): IdgenError {
  return new IdgenError('REFUSED', 'Stopped. No counter was moved.', nextStep)
}

/** Asks a person questions. No answer is ever assumed, unless the question says what Enter alone means. */
export class Terminal {
  readonly #output: Output

  constructor(output: Output) {
    this.#output = output
  }

  /** Starts a new paragraph. */
  async say(text: string): Promise<void> {
    await this.print(['', ...wrapped(printable(text))])
  }

  async print(lines: string[]): Promise<void> {
    if (lines.length > 0) await this.#output.write(`${lines.join('\n')}\n`)
  }

  /** The terminal is read only during a question, so that Ctrl+C works as usual while a file is being read. */
  ask(prompt: string): Promise<string> {
    const reader = createInterface({ input: process.stdin, output: process.stdout })
    return new Promise((resolve, reject) => {
      reader.question(`${colour.bold(prompt)} `, (answer) => {
        resolve(answer.trim())
        reader.close()
      })
      // After an answer this changes nothing, as the promise is settled.
      reader.on('close', () => reject(stopped()))
    })
  }

  async confirm(question: string): Promise<boolean> {
    await this.say(question)
    for (;;) {
      const answer = (await this.ask('yes or no:')).toLowerCase()
      if (['y', 'yes'].includes(answer)) return true
      if (['n', 'no'].includes(answer)) return false
    }
  }

  /** Gives the key of the choice that is made. */
  async choose<Key extends string>(question: string, choices: Record<Key, string>): Promise<Key> {
    const keys = Object.keys(choices) as Key[]
    await this.say(question)
    await this.print(keys.map((key, index) => `  ${index + 1}. ${choices[key]}`))
    for (;;) {
      const answer = await this.ask(`1 to ${keys.length}:`)
      const key = keys.find((_, index) => answer === String(index + 1))
      if (key) return key
    }
  }
}
