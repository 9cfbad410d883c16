// A client that has hung up and one that has only closed its sending side, as `nc -N` does, look alike until we write to
// them. So both are answered. But a consecutive number that nobody reads is a gap, so none is claimed for either.
import type { ServerResponse } from 'node:http'
import { IdgenError } from '../base/errors.js'

export function mayHaveHungUp({ req: { socket } }: ServerResponse): boolean {
  return socket.destroyed || socket.readableEnded
}

export function hungUpError(): IdgenError {
  return new IdgenError(
    'INVALID_INPUT',
    'The client closed its side of the connection, so no consecutive number was claimed for it.',
    'Keep the connection open until the answer has come.',
  )
}
