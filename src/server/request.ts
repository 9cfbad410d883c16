import type { IncomingMessage } from 'node:http'
import { IdgenError, quoted } from '../base/errors.js'

/** A request's parameters. Only `mark` may be given more than once. */
export interface Query {
  user?: string | undefined
  n?: string | undefined
  like?: string
  min?: string
  max?: string
  bulk?: string
  needed?: string
  retry?: string
  names?: string
  mark?: string[]
}

const USUAL = /^(?:n=(\d+)(?:&user=([\w-]+))?|user=([\w-]+)(?:&n=(\d+))?)?$/
const MAX_BODY = 1024

/** `search` is what follows the "?". With `isLenient`, a parameter that no route has is let by. */
export function readQuery(search: string, allowed: readonly (keyof Query)[], isLenient = false): Query {
  const query: Query = {}
  // Most ask for IDs in the plainest way, for which URLSearchParams would be a twentieth of the whole request.
  const usual = allowed[0] === 'user' && allowed[1] === 'n' && USUAL.exec(search)
  if (usual) return { n: usual[1] ?? usual[4], user: usual[2] ?? usual[3] }
  for (const [name, value] of new URLSearchParams(search)) {
    const key = allowed.find((each) => each === name)
    if (key === 'mark') (query.mark ??= []).push(value)
    else if (key && query[key] === undefined) query[key] = value
    else if (key) throw new IdgenError('INVALID_INPUT', `The parameter ${key} is given more than once.`)
    else if (!isLenient || name === 'n') {
      throw new IdgenError(
        'INVALID_INPUT',
        `This route has no parameter ${quoted(name)}.`,
        `It takes ${allowed.join(', ') || 'none'}.`,
      )
    }
  }
  return query
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return (headers['content-length'] ?? '0') !== '0' || headers['transfer-encoding'] !== undefined
}

/** Some clients send `{}` or an empty stream with every POST. Anything more would be a request that we ignored. */
export async function refuseBody(request: IncomingMessage): Promise<void> {
  let body = ''
  for await (const chunk of request.setEncoding('utf8').iterator({ destroyOnReturn: false })) {
    if ((body += chunk as string).length > MAX_BODY) break
  }
  request.resume()
  if (/^\s*(\{\s*\}|null)?\s*$/.test(body)) return
  throw new IdgenError(
    'INVALID_INPUT',
    `This route takes no body, but got ${quoted(body)}.`,
    'Put parameters in the URL, as in ?n=3.',
  )
}
