import { IdgenError, messageOf } from '../errors.js'
import { notInitialized } from './database.js'

export function isLocked(error: unknown): boolean {
  return messageOf(error).includes('database is locked')
}

export function translateSqliteError(error: unknown, label: string): IdgenError {
  const message = messageOf(error)
  if (message.includes('no such table')) return notInitialized(label)
  return new IdgenError(
    /not a database|unable to open|EACCES|ENOTDIR|EEXIST/.test(message) ? 'INVALID_SETTINGS' : 'FAILED',
    `Cannot use ${label}: ${message}.`,
    'Check the path, its permissions and the free space on its disk.',
  )
}
