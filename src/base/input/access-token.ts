import { IdgenError } from '../errors.js'

/** Checks that the service's access token can be sent in an HTTP header. The error never repeats it. */
export function toAccessToken(value: string | undefined): string | undefined {
  const token = value?.trim()
  if (token === undefined || /^[!-~]+$/.test(token)) return token
  throw new IdgenError(
    'INVALID_SETTINGS',
    'The token must be printable ASCII, with no spaces, and not empty.',
  )
}
