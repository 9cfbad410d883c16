import type { IdgenEvent } from '../engine/events.js'
import { tell } from './output.js'

/** Tells the engine's events on stderr, each after the IDs that came before it. Warnings are always told. */
export class Trace {
  readonly isOn: boolean
  readonly #queue: { issued: number; line: string }[] = []
  #printed = 0
  #prefetching = false

  constructor(isOn: boolean) {
    this.isOn = isOn
  }

  hear(event: IdgenEvent): void {
    if ('message' in event) return tell(`warning: ${event.message}`)
    if (!this.isOn) return
    this.#queue.push({ issued: 'issued' in event ? event.issued : 0, line: this.#describe(event) })
    this.flush(this.#printed)
  }

  flush(printed: number): void {
    this.#printed = printed
    for (let next = this.#queue[0]; next && next.issued <= printed; next = this.#queue[0]) {
      tell(`trace: ${next.line}`)
      this.#queue.shift()
    }
  }

  #describe(event: Exclude<IdgenEvent, { message: string }>): string {
    if (event.type === 'claim-failed') return `claim failed: ${event.error.reason}`
    if (event.type === 'drop') return `dropped ${event.count} held numbers`
    const verb = this.#prefetching ? 'prefetched' : 'loaded'
    if (event.type !== 'swap') this.#prefetching = event.type === 'prefetch'
    if (event.type === 'claim') return `buffer ${event.buffer} ${verb} with ${event.first}-${event.last}`
    const action = event.type === 'swap' ? 'swap to' : 'prefetch into'
    return `${action} buffer ${event.buffer} after ID ${event.issued}`
  }
}
