import type { ErrorCode, IdgenError } from '../errors.js'
import type { StoreChoice } from './environment.js'

/** Anything else is 1. */
const EXIT_CODES: Partial<Record<ErrorCode, number>> = {
  INVALID_INPUT: 2,
  INVALID_SETTINGS: 2,
  NOT_INITIALIZED: 2,
  UNKNOWN_BUSINESS: 2,
  SCHEMA_MISMATCH: 2,
  ACCESS_DENIED: 2,
  UNSAFE_SERVER: 2,
  WRONG_STORE: 2,
  REFUSED: 2,
  UNREACHABLE: 3,
  BUSY: 3,
  EXHAUSTED: 4,
  HALTED: 4,
}

export function exitCodeOf(error: IdgenError): number {
  return EXIT_CODES[error.code] ?? 1
}

/** A missing store is usually a forgotten setting, so starting a new one is the last thing suggested. */
export function explain(error: IdgenError, choice: StoreChoice | undefined): string[] {
  const chosen = choice?.chosenBy
    ? `chosen by ${choice.chosenBy}`
    : 'the default, as no --db or variable is set'
  if (error.code === 'NOT_INITIALIZED') {
    return [
      `${error.reason.replace(/\.$/, '')} (${chosen}).`,
      'To use an existing store, give its URL in --db or IDGEN_DATABASE_URL. To start a new one, run `idgen init`, then `idgen register BIZ`.',
    ]
  }
  const aboutUrl = error.code === 'INVALID_SETTINGS' && error.reason.includes('URL') && choice?.chosenBy
  return [aboutUrl ? `${error.message} (It was ${chosen}.)` : error.message]
}
