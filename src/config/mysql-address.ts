import { type IdgenError, quoted, UrlError } from '../base/errors.js'
import { toInteger } from '../base/input/integer.js'
import { isLoopback } from '../base/input/loopback.js'
import { readOptions } from '../base/input/options.js'
import { nearest } from '../base/input/suggest.js'
import { type Login, MAX_PORT, type Place, PLACE_OPTIONS, type TlsOptions } from './options/store.js'
import { passwordReader } from './password.js'
import { readTlsOptions, TLS_ADVICE } from './tls-options.js'

export interface MysqlAddress {
  kind: 'mysql'
  label: string
  host: string
  port: number
  socketPath: string | undefined
  user: string
  password: () => Promise<string>
  database: string
  tls: TlsOptions | undefined
  allowPublicKeyRetrieval: boolean
  enableCleartextPlugin: boolean
}

const SOCKET_KEYS = ['socket', 'socketpath', 'unixsocket', 'localsocket']
const CLEARTEXT_KEYS = ['enablecleartextplugin', 'allowcleartextpasswords']
/** Other tools' ways to name another place or login. To pass over one would lead to another database. */
const MISLEADING =
  /^(host(name)?|server|port|db|dbname|database|schema|protocol|uid|pwd|passwd|password\d|serverpublickey|serverrsa.*)$|socketfactory|cloudsql|proxy|pipe|defaults?(file|group)|optionfile/

export function readMysqlUrl(url: URL, login: Login): MysqlAddress {
  // Tools spell one option as ssl-mode, ssl_mode, sslMode or sslmode.
  const params = [...url.searchParams].map(([key, value]): [string, string] => {
    return [key.toLowerCase().replace(/[^a-z0-9]/g, ''), value]
  })
  const param = (...keys: string[]): string | undefined => params.find(([key]) => keys.includes(key))?.[1]
  const flag = (...keys: string[]): boolean | undefined =>
    param(...keys) === undefined ? undefined : /^(true|1)$/i.test(param(...keys) ?? '')
  const database = decode(url.pathname.replace(/^\/|\/$/g, ''))
  // An option behind the wrong separator would be shown as part of the name, or leave TLS off.
  if (
    /[=&;]/.test(database) ||
    params.some(
      ([key, value]) =>
        key !== 'password' &&
        /[?;]\s*[\w-]+=|[,&\s][\w-]*(ssl|tls)[\w-]*=/i.test(value.split('-----')[0] ?? ''),
    )
  ) {
    throw new UrlError(
      'The options in the database URL are wrongly separated.',
      'Put "?" before the first and "&" between.',
    )
  }
  // The rest of a password that has an unescaped "&" would be taken for an option, and named in a message.
  if (/password=[^&]*&[^&=]*(&|$)/i.test(url.search.replace(/&$/, ''))) throw malformedUrl()
  if (url.hostname.includes(','))
    throw new UrlError('The database URL lists several hosts.', 'Name the primary alone.')
  const socketPath = param(...SOCKET_KEYS)?.replace(/^\((.*)\)$/, '$1')
  const address = toMysqlAddress(
    {
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port: url.port ? toInteger(url.port, 'The port', 1, MAX_PORT) : undefined,
      socketPath,
      database,
    },
    {
      user: login.user ?? (decode(url.username) || param('user', 'username')),
      password: login.password ?? (decode(url.password) || param('password')),
      ssl: login.ssl,
      allowPublicKeyRetrieval: login.allowPublicKeyRetrieval ?? flag('allowpublickeyretrieval'),
      enableCleartextPlugin: login.enableCleartextPlugin ?? flag(...CLEARTEXT_KEYS),
    },
    params,
  )
  for (const [key] of params) {
    const meant = key.length > 5 && nearest(key, ['ssl-mode', 'password', 'username', ...SOCKET_KEYS])
    const isSlip = meant && meant.replace('-', '') !== key && !/ssl|tls/.test(key)
    if (isSlip || MISLEADING.test(key)) {
      throw new UrlError(
        `idgen does not follow the option ${quoted(key)} in the database URL.`,
        isSlip ? `Did you mean ${meant}?` : 'Use mysql://USER@HOST:PORT/DATABASE, or ?socket=PATH.',
      )
    }
  }
  return address
}

export function toMysqlAddress(place: Place, login: Login, params: [string, string][] = []): MysqlAddress {
  const { host = 'localhost', socketPath, database } = place
  if (!database)
    throw new UrlError('The database settings name no database.', 'Use mysql://USER@HOST/DATABASE.')
  if (!socketPath && !host)
    throw new UrlError('The database settings name no host.', 'Use mysql://USER@HOST/DATABASE.')
  if (socketPath === '') throw new UrlError('The path of the socket is empty.')
  const port = readOptions(PLACE_OPTIONS, place).port ?? 3306
  const tls = readTlsOptions(params, login.ssl)
  const isVerified = tls?.rejectUnauthorized ?? false
  if (login.enableCleartextPlugin && !isVerified)
    throw new UrlError('A cleartext login needs verified TLS.', `For that, ${TLS_ADVICE}.`)
  const server = `${host.includes(':') ? `[${host}]` : host}:${port}`
  return {
    kind: 'mysql',
    label: `mysql://${socketPath ? `/${database}?socket=${socketPath}` : `${server}/${database}`}`,
    host: host || 'localhost',
    port,
    socketPath,
    user: login.user ?? '',
    password: passwordReader(login.password ?? ''),
    database,
    tls,
    allowPublicKeyRetrieval: login.allowPublicKeyRetrieval ?? (socketPath !== undefined || isLoopback(host)),
    enableCleartextPlugin: login.enableCleartextPlugin ?? isVerified,
  }
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    throw malformedUrl()
  }
}

export function malformedUrl(): IdgenError {
  return new UrlError(
    'The database URL is malformed.',
    (spell) =>
      `Percent-encode any / ? # @ % & in its password or options, or put the password in ${spell('password')}.`,
  )
}
