import { parse } from 'dotenv'
import { IdgenError } from '../base/errors.js'
import { readText } from '../config/read-text.js'

/** Stands in for a "#", to find out what dotenv would take for a comment. */
const NO_COMMENT = '\uE000'

/** A `.env` file. Only a variable that is asked for can be at fault, as the file is the application's too. */
export class EnvFile {
  readonly #path: string
  readonly #text: string
  readonly #values: Record<string, string>
  readonly #uncut: Record<string, string>

  constructor(path: string) {
    this.#path = path
    this.#text = readText(path, path)
    // Taking an unreadable file for an empty one would fall back to another store.
    if (this.#text.includes('\0'))
      throw new IdgenError('INVALID_SETTINGS', `${path} is not UTF-8 text.`, 'Save it as UTF-8.')
    this.#values = parse(this.#text)
    this.#uncut = parse(this.#text.replace(/(?<=[^\s"'`#])#/g, NO_COMMENT))
  }

  /** The value, with each `${NAME}` or `${NAME:-default}` outside single quotes replaced by what `lookUp` gives. */
  get(name: string, lookUp: (name: string) => string | undefined): string | undefined {
    const value = Object.hasOwn(this.#values, name) ? this.#values[name] : undefined
    const refuse = (problem: string, nextStep: string): never => {
      throw new IdgenError('INVALID_SETTINGS', `${name} in ${this.#path} ${problem}.`, nextStep)
    }
    const lines = this.#text.match(new RegExp(`^[ \\t]*(?:\\w+ +|\\$env:)?${name}\\b.*`, 'gm')) ?? []
    if (value === undefined) return lines[0] && refuse('cannot be read', `Write it as ${name}=VALUE.`)
    if (value !== this.#uncut[name]?.replaceAll(NO_COMMENT, '#'))
      refuse('is cut short at a "#", which starts a comment', 'Put the value in quotes; in a URL, write %23.')
    if (/^[^=]*=\s*'/.test(lines.at(-1) ?? '')) return value
    return value.replace(/\$\{(?:(\w+)(?::-([^}$]*))?\})?/g, (_, other?: string, fallback?: string) => {
      if (!other)
        return refuse(
          'has a "${" that is not ${NAME}',
          'If that is meant as text, put the value in single quotes.',
        )
      const found = lookUp(other)
      return (
        (found || fallback) ??
        refuse(
          `uses \${${other}}, which is ${found === '' ? 'empty' : 'not set'}`,
          `Set ${other}; or if it may be empty, write \${${other}:-}.`,
        )
      )
    })
  }
}
