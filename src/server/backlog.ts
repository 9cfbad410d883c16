import type { ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { IdgenError } from '../base/errors.js'

const MAX_WAITING = 16_384
const MAX_BYTES = 128 * 1024 * 1024
const MAX_BYTES_PER_CLIENT = 32 * 1024 * 1024

/**
 * Limits the memory that unfinished requests can take, so that a stalled database or a slow client cannot exhaust it.
 * It counts the requests that are waiting, and the bytes of the responses that clients have yet to read.
 */
export class Backlog {
  readonly #bytesBySocket = new Map<Socket, number>()
  readonly #waitingBySocket = new WeakMap<Socket, number>()
  #bytes = 0
  #waiting = 0

  /** Throws if `limit` requests are waiting already. */
  admit(limit = MAX_WAITING): void {
    if (this.#waiting >= limit) throw busy('Too many requests are waiting.')
  }

  /** Counts a request as waiting until its promise resolves or rejects. */
  track(socket: Socket, request: Promise<void>): Promise<void> {
    const count = (change: number): void => {
      this.#waiting += change
      this.#waitingBySocket.set(socket, (this.#waitingBySocket.get(socket) ?? 0) + change)
    }
    count(1)
    return request.finally(() => count(-1))
  }

  /** Whether we still owe this connection a response, or part of one. If so, its silence does not mean it is idle. */
  isOwed(socket: Socket): boolean {
    return Boolean(
      this.#waitingBySocket.get(socket) || this.#bytesBySocket.get(socket) || socket.writableLength,
    )
  }

  /** Counts `bytes` until the response has been sent, or its client has gone. Throws if there is no room for them. */
  hold(response: ServerResponse, bytes: number): void {
    const { socket } = response.req
    const held = this.#bytesBySocket.get(socket)
    if (socket.destroyed || this.#bytes + bytes > MAX_BYTES || (held ?? 0) + bytes > MAX_BYTES_PER_CLIENT) {
      throw busy('Too many large responses are waiting to be read.')
    }
    if (held === undefined) {
      this.#bytesBySocket.set(socket, 0)
      // If the client leaves, responses that are queued behind another never emit 'finish'. Their bytes would be
      // counted for ever, so all of a connection's bytes are released when it closes.
      socket.once('close', () => {
        this.#bytes -= this.#bytesBySocket.get(socket) ?? 0
        this.#bytesBySocket.delete(socket)
      })
    }
    this.#add(socket, bytes)
    response.once('finish', () => this.#add(socket, -bytes))
  }

  #add(socket: Socket, bytes: number): void {
    const held = this.#bytesBySocket.get(socket)
    // The connection has closed, and its bytes have been released already.
    if (held === undefined) return
    this.#bytesBySocket.set(socket, held + bytes)
    this.#bytes += bytes
  }
}

function busy(reason: string): IdgenError {
  return new IdgenError('BUSY', reason, 'Try again soon.')
}
