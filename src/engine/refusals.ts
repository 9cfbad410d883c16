import { IdgenError } from '../base/errors.js'

export function closedError(): IdgenError {
  return new IdgenError('CLOSED', 'This idgen connection has been closed.', 'Call connect() again.')
}

export function tooManyWaiting(business: string, maxWaiters: number): IdgenError {
  return new IdgenError('BUSY', `${maxWaiters} callers are waiting for ${business}.`, 'Try again soon.')
}
