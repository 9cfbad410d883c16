import { isatty } from 'node:tty'

/** Shows a count of IDs on the terminal, if they are going to a file or a pipe and take over a second. */
export class Progress {
  readonly #total: number
  #dueAtMs = isatty(2) && !isatty(1) ? Date.now() + 1000 : Infinity
  #shown = false

  constructor(total: number) {
    this.#total = total
  }

  show(done: number): void {
    if (Date.now() < this.#dueAtMs) return
    this.#dueAtMs = Date.now() + 200
    this.#shown = true
    process.stderr.write(`\r${done} of ${this.#total} IDs (${Math.floor((done * 100) / this.#total)}%)`)
  }

  clear(): void {
    if (this.#shown) process.stderr.write('\r\u001b[K')
  }
}
