import { readFileSync } from 'node:fs'
import { IdgenError, quoted, UrlError } from '../base/errors.js'
import { checkOptions } from '../base/input/options.js'
import { PEM, TLS_OPTIONS, type TlsOptions } from './options/store.js'

export const TLS_ADVICE =
  "add ssl-mode=VERIFY_CA&ssl-ca=FILE to the URL, with the certificate of the server's CA (MySQL 8 keeps it as ca.pem " +
  'in its data folder), or ssl-mode=REQUIRED if its CA is a public one'

/** What one option says. `chain` and `name` insist on that check, and `noChain` and `noName` waive it. */
type Choice = 'off' | 'on' | 'chain' | 'name' | 'noChain' | 'noName'
type Words = Partial<Record<Choice, string[]>>

const YES = ['true', '1', 'yes', 'on', '']
const NO = ['false', '0', 'no', 'off']

const SWITCHES: [keys: string, words: Words][] = [
  [
    'ssl tls sslmode tlsmode usessl usetls',
    {
      // "Preferred" counts as on: a fall-back to plain text is what an eavesdropper would ask for.
      on: [...YES, 'require', 'required', 'prefer', 'preferred'],
      off: [...NO, 'disable', 'disabled'],
      chain: ['verifyca'],
      name: ['verifyidentity', 'verifyfull'],
      noChain: ['skipverify', 'noverify', 'trust'],
    },
  ],
  ['ssldisabled', { off: YES, on: NO }],
  ['requiressl', { on: YES }],
  ['sslaccept', { name: ['strict'], noChain: ['acceptinvalidcerts'] }],
  ['sslverifyservercert', { name: YES, noChain: NO }],
  ['sslverifyidentity verifyidentity sslcheckhostname checkhostname', { name: YES, noName: NO }],
  [
    'sslverifycert verifyservercertificate rejectunauthorized sslrejectunauthorized',
    { chain: YES, noChain: NO },
  ],
]

const FILES = new Map<string, 'ca' | 'cert' | 'key'>([
  ['sslca', 'ca'],
  ['tlsca', 'ca'],
  ['sslrootcert', 'ca'],
  ['serversslcert', 'ca'],
  ['sslcert', 'cert'],
  ['sslkey', 'key'],
])

/**
 * Reads the TLS options among a URL's parameters, whose keys are lower-case letters and digits, together with
 * the `ssl` option. mysql2 would connect in plain text on most of these spellings. Where options disagree on
 * what to verify, the stricter wins.
 */
export function readTlsOptions(
  params: [string, string][],
  ssl?: TlsOptions | boolean,
): TlsOptions | undefined {
  if (typeof ssl === 'object') checkOptions('ssl', ssl, TLS_OPTIONS)
  const { rejectUnauthorized, verifyIdentity, ...given } = typeof ssl === 'object' ? ssl : {}
  const switches = Object.entries({
    ssl: ssl && true,
    rejectunauthorized: rejectUnauthorized,
    sslverifyidentity: verifyIdentity,
  }).flatMap(([key, value]): [string, string][] => (value === undefined ? [] : [[key, String(value)]]))
  const all = [...params.flatMap(expandJson), ...switches]
  const { chosen, files } = readParams(all)
  const hasFiles = Object.keys(files).length > 0
  const insists = chosen.has('chain') || chosen.has('name')
  if (chosen.has('off') && (chosen.has('on') || insists || hasFiles))
    throw new UrlError('The database settings turn TLS both on and off.', 'Remove one option.')
  if (chosen.has('off') || (!hasFiles && chosen.size === 0)) return undefined
  const pems = withCertificates(files, given)
  // Without a CA of one's own, anybody can get a certificate whose chain is good.
  const isChainEnough = pems.ca && all.some(([, value]) => plain(value) === 'verifyca')
  const checksChain = insists || !chosen.has('noChain') || Boolean(given.ca && rejectUnauthorized !== false)
  const checksName = chosen.has('name') || (checksChain && !chosen.has('noName') && !isChainEnough)
  return { ...pems, rejectUnauthorized: checksChain, verifyIdentity: checksName }
}

function readParams(params: [string, string][]): { chosen: Set<Choice>; files: TlsOptions } {
  const chosen = new Set<Choice>()
  const files: TlsOptions = {}
  for (const [key, value] of params) {
    const file = FILES.get(key)
    const words = SWITCHES.find(([keys]) => keys.split(' ').includes(key))?.[1] ?? {}
    const choice = Object.entries(words).find(([, list]) => list.includes(plain(value)))?.[0]
    // JDBC's way to say that it would settle for less, which we never do.
    if (key === 'requiressl' && NO.includes(plain(value))) continue
    if (file) files[file] = readPem(value)
    else if (choice) chosen.add(choice as Choice)
    else if (/ssl|tls|cert|verify|encrypt|secure|truststore|keystore|^ca(file|path)?$/.test(key))
      throw unknown(key)
  }
  return { chosen, files }
}

function withCertificates(files: TlsOptions, given: TlsOptions): TlsOptions {
  const hasKey = files.key ?? (String(files.cert).includes('PRIVATE KEY') ? files.cert : undefined)
  // In Prisma's URLs a certificate with no key is the CA's.
  const fromUrl = files.ca || hasKey ? { ...files, key: hasKey } : { ca: files.cert }
  if (fromUrl.ca && given.ca)
    throw new UrlError('A CA is given both in the database URL and beside it.', 'Remove one.')
  const pems: TlsOptions = {
    ...fromUrl,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value)),
  }
  if (!pems.cert === !pems.key) return pems
  throw new UrlError('A client certificate and its key go together, but only one is given.')
}

/** mysql2's own spelling: `ssl={"rejectUnauthorized":true}`. */
function expandJson([key, value]: [string, string]): [string, string][] {
  if (key !== 'ssl' || !value.trim().startsWith('{')) return [[key, value]]
  try {
    const entries = Object.entries(JSON.parse(value) as Record<string, unknown>)
    const named = entries.map(([name, item]): [string, string] => [`ssl${name.toLowerCase()}`, String(item)])
    return [['ssl', 'true'], ...named]
  } catch {
    throw unknown(key)
  }
}

export function readPem(value: string): string {
  try {
    const text = PEM.fits(value) ? value : readFileSync(value, 'utf8')
    if (PEM.fits(text)) return text
  } catch (error) {
    // A long value is more likely a key than a path.
    const which = value.length < 120 ? ` ${quoted(value)}` : ''
    throw new UrlError(`Cannot read the TLS file${which}: ${(error as { code?: string }).code}.`)
  }
  throw new UrlError(`The TLS file ${quoted(value)} holds no certificate or key in PEM form.`)
}

function plain(value: string): string {
  return value.toLowerCase().replace(/[\s_-]/g, '')
}

function unknown(key: string): IdgenError {
  return new UrlError(
    `The TLS option ${quoted(key)} in the database URL, or its value, is not one that idgen understands.`,
    `In its place, ${TLS_ADVICE}.`,
  )
}
