import { isatty } from 'node:tty'

/** Shows a count of IDs on the terminal, once the work has taken over a second. */
export class Progress {
  readonly #describe: (done: number) => string
  #dueAtMs = isatty(2) ? Date.now() + 1000 : Infinity
  #shown = false

  constructor(describe: (done: number) => string) {
    this.#describe = describe
  }

  show(done: number): void {
    if (Date.now() < this.#dueAtMs) return
    this.#dueAtMs = Date.now() + 200
    this.#shown = true
    process.stderr.write(`\r${this.#describe(done)}`)
  }

  clear(): void {
    if (this.#shown) process.stderr.write('\r\u001b[K')
  }
}
