import { type ErrorCode, IdgenError, messageOf } from '../errors.js'
import { notInitialized } from './database.js'

const KINDS: [code: ErrorCode, serverErrors: number[], nextStep: string][] = [
  [
    'ACCESS_DENIED',
    [1044, 1045, 1130, 1251, 1698, 1820, 1862, 3118, 4151],
    'Check the user, the password and their grants.',
  ],
  ['ACCESS_DENIED', [1142, 1143, 1227], 'Grant it; docs/migrations.md lists what each command needs.'],
  ['INVALID_SETTINGS', [3159], 'Add ssl-mode=REQUIRED to the URL.'],
  // Out of connections, lock waits and deadlocks.
  ['BUSY', [1020, 1040, 1203, 1205, 1213, 1226], 'Try again.'],
  // Shutting down, or read-only after a failover: a new connection may reach a server that can write.
  [
    'UNREACHABLE',
    [1047, 1053, 1152, 1184, 1290, 1317, 1792, 1836, 1927, 4031],
    'Check that the URL leads to a running, writable primary.',
  ],
]
const MISSING_DATABASE_OR_TABLE = [1049, 1146]

export function translateMysqlError(error: unknown, label: string): IdgenError {
  if (error instanceof IdgenError) return error
  const { errno = 0, code = '' } = error as { errno?: number; code?: string }
  const message = (messageOf(error) || code).replace(/[.\s]+$/, '')
  if (MISSING_DATABASE_OR_TABLE.includes(errno)) return notInitialized(label)
  const kind = KINDS.find(([, serverErrors]) => serverErrors.includes(errno))
  if (kind) return new IdgenError(kind[0], `${label} answered: ${message}.`, kind[2])
  if (errno >= 1000) return new IdgenError('FAILED', `${label} answered: ${message}.`)
  if (message.includes('allowPublicKeyRetrieval')) {
    return new IdgenError(
      'INVALID_SETTINGS',
      `${label} wants a login that, without TLS, could give the password away.`,
      'Add ssl-ca=FILE to the URL, or on a network that you trust allowPublicKeyRetrieval=true.',
    )
  }
  if (code.startsWith('AUTH_'))
    return new IdgenError('ACCESS_DENIED', `Cannot log in to ${label}: ${message}.`)
  if (/^(HANDSHAKE|ERR_OSSL|ERR_SSL)_/.test(code) && !/disconnected|ECONNRESET|EPIPE/.test(message)) {
    return new IdgenError(
      'INVALID_SETTINGS',
      `TLS to ${label} failed: ${message}.`,
      'Check that the server has TLS on, with a certificate for this host; name a private CA with ssl-ca=FILE.',
    )
  }
  return new IdgenError(
    'UNREACHABLE',
    `Cannot reach ${label}: ${message}.`,
    'Check the address and that the server is running, then try again.',
  )
}
