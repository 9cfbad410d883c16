import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { freePort } from './ports.js'

/** For a fault that must strike as a business's row is written. Only this knows how such a request reads. */
export function writesRow(request) {
  return request.includes('UPDATE idgen_sequence')
}

/** The same for the write by which the database verifies a draw from a reserve. */
export function verifiesDraw(request) {
  return request.includes('UPDATE idgen_reserve')
}

/** A loopback TCP proxy that can drop, refuse, delay and redirect connections. */
export class Proxy {
  port
  target
  targetHost = '127.0.0.1'
  /** 'pass', 'drop' (accepts and hangs up) or 'freeze' (accepts and stays silent). */
  mode = 'pass'
  delayMs = 0
  /** The address that the server sees. It never bans 127.0.0.1. */
  localAddress
  /** How many packets clients have sent. */
  requests = 0
  /** Sees what clients send. If it returns true, that connection's replies are lost from then on. */
  onRequest
  /** If it returns a promise, that request is passed on only once it resolves. */
  holdsRequest
  /** The same for a reply. */
  holdsReply
  /** Changes the text of what clients send. It must keep its length. */
  rewrite
  #sockets = new Set()
  #server = createServer((client) => this.#serve(client))

  static async start(target) {
    const proxy = new Proxy()
    proxy.target = Number(target)
    proxy.port = await freePort()
    await once(proxy.#server.listen({ port: proxy.port, host: '127.0.0.1', backlog: 4096 }), 'listening')
    return proxy
  }

  /** `url`, led through this proxy. */
  front(url) {
    return Object.assign(new URL(url), { hostname: '127.0.0.1', port: this.port }).href
  }

  cut(mode = this.mode) {
    this.mode = mode
    for (const socket of this.#sockets) socket.destroy()
  }

  close() {
    this.cut()
    this.#server.close()
  }

  /** A test's hook may still be asking the database something when the test ends and drops that. */
  #throwIfOpen = (error) => {
    if (this.#server.listening) throw error
  }

  #serve(client) {
    if (this.mode === 'drop') return client.destroy()
    const server = connect({ port: this.target, host: this.targetHost, localAddress: this.localAddress })
    let deaf = false
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      const later = (action) => (this.delayMs ? setTimeout(() => action(), this.delayMs) : action())
      this.#sockets.add(from.setNoDelay())
      let line
      from.on('error', () => {})
      from.on('data', (data) => {
        if (from === client && this.rewrite) data.write(this.rewrite(data.toString('latin1')), 'latin1')
        if (from === client) this.requests++
        if (from === client && this.onRequest?.(data.toString('latin1'))) deaf = true
        const held = (from === client ? this.holdsRequest : this.holdsReply)?.(data.toString('latin1'))
        // What follows it must not get there first.
        if (held || line) line = Promise.all([held, line]).then(() => to.write(data), this.#throwIfOpen)
        else if (this.mode !== 'freeze' && !(deaf && from === server)) later(() => to.write(data))
      })
      from.on('close', () => {
        this.#sockets.delete(from)
        later(() => to.destroy())
      })
    }
  }
}
