import { systemClock } from '../base/clock.js'
import { withDeadline } from '../base/deadline.js'
import { IdgenError, messageOf } from '../base/errors.js'
import type { Password } from './options/store.js'

const PATIENCE_MS = { first: 5000, later: 500 }

/**
 * Asks anew for each connection, so that a changed password costs no failed login. While the answer is slow or
 * fails, the last one stands in: an outage of a secret store is not one of the database.
 */
export function passwordReader(password: Password): () => Promise<string> {
  if (typeof password === 'string') return async () => password
  let last: string | undefined
  let asking: Promise<string> | undefined
  const ask = async (): Promise<string> => {
    const answer: unknown = await password()
    if (typeof answer === 'string') return (last = answer)
    throw new IdgenError('INVALID_SETTINGS', 'The password function must give a string.')
  }
  return async () => {
    const timeoutMs = last === undefined ? PATIENCE_MS.first : PATIENCE_MS.later
    const deadline = {
      clock: systemClock,
      timeoutMs,
      label: 'the password function',
      keepAlive: last === undefined,
    }
    // Connections that open together share one question.
    asking ??= withDeadline(deadline, ask).finally(() => (asking = undefined))
    return asking.catch((cause: unknown) => {
      if (last !== undefined) return last
      if (cause instanceof IdgenError) throw cause
      throw new IdgenError('FAILED', `The password function failed: ${messageOf(cause)}`, undefined, {
        cause,
      })
    })
  }
}
