/** Stable codes. docs/library.md says what each means. */
export const ERROR_CODES = [
  'INVALID_INPUT',
  'INVALID_SETTINGS',
  'NOT_INITIALIZED',
  'UNKNOWN_BUSINESS',
  'SCHEMA_MISMATCH',
  'ACCESS_DENIED',
  'UNSAFE_SERVER',
  'WRONG_STORE',
  'REFUSED',
  'CONFLICT',
  'UNREACHABLE',
  'BUSY',
  'EXHAUSTED',
  'HALTED',
  'NUMBER_TOO_LARGE',
  'CLOSED',
  'FAILED',
] as const

export type ErrorCode = (typeof ERROR_CODES)[number]

/** Every error that idgen raises. The message gives the cause and then the next step. */
export class IdgenError extends Error {
  override readonly name: string = 'IdgenError'
  readonly code: ErrorCode
  /** The first part of the message: the cause alone. */
  readonly reason: string

  constructor(code: ErrorCode, reason: string, nextStep?: string) {
    super(printable(nextStep ? `${reason} ${nextStep}` : reason))
    this.code = code
    this.reason = printable(reason)
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is IdgenError {
  return error instanceof IdgenError && codes.includes(error.code)
}

export function toIdgenError(error: unknown): IdgenError {
  return error instanceof IdgenError ? error : new IdgenError('FAILED', messageOf(error))
}

/** Whether trying again, with nothing changed, may succeed. */
export function isTransient(error: unknown): boolean {
  return hasCode(toIdgenError(error), 'UNREACHABLE', 'BUSY', 'FAILED')
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** A user's value, short enough for a message. */
export function quoted(value: unknown): string {
  const text = printable(String(value))
  return `"${text.length > 80 ? `${text.slice(0, 80)}...` : text}"`
}

/** Text that is safe on a terminal or in a log: no credentials of a URL, no control characters. */
export function printable(text: string): string {
  return text
    .replace(/(:\/\/[^\s:/]{0,256}:)(?!\d+(?:\/[^\s@]*)?(?:\s|$))[^\n]{0,512}@/g, '$1***@')
    .replace(/((?:password|pwd|token)=)[^\s&]+/gi, '$1***')
    .replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
      return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
    })
}
