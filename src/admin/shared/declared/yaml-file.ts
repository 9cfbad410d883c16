import { dirname, resolve } from 'node:path'
import { isMap, isNode, isScalar, LineCounter, type Node, type Pair, parseDocument, visit } from 'yaml'
import { IdgenError, messageOf, quoted } from '../../../base/errors.js'
import { FLAG, isRecord, suggest } from '../../../base/input/options.js'
import { readText } from '../../../config/read-text.js'
import { DECLARED_SPEC, type Entry } from './entry.js'

const MAX_LENGTH = 10_000_000
const QUOTE_FORMAT = [
  'A format has to be in quotes, as YAML takes { and # for its own.',
  "Write format: '{biz}{seq}'.",
] as const

/** The file's keys are the flags of `register`. */
const OPTIONS = new Map(
  Object.entries(DECLARED_SPEC).map(([name, kind]) => [
    name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
    { name, kind },
  ]),
)

type Refuse = (reason: string, nextStep?: string) => never

export function readYamlFile(path: string): Entry[] {
  const text = readText(path, path)
  const lines = new LineCounter()
  const placeAt = (offset = 0): string => `${path}:${Math.max(1, lines.linePos(offset).line)}`
  const refuserAt =
    (offset: number | undefined): Refuse =>
    (reason, nextStep) => {
      throw new IdgenError('INVALID_INPUT', `${placeAt(offset)}: ${reason}`, nextStep)
    }
  if (text.length > MAX_LENGTH) refuserAt(0)('The file is over 10 MB.', 'Split it, and apply each part.')
  // Every value is read as text, so that no integer is rounded and no name turns into a boolean.
  // The library's own check of keys takes time in the square of their number.
  const options = {
    schema: 'failsafe',
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
  } as const
  const document = parseDocument(text, { ...options, lineCounter: lines })
  for (const { pos, message } of [...document.errors, ...document.warnings]) {
    const line = text.slice(lines.lineStarts[lines.linePos(pos[0]).line - 1]).split('\n', 1)[0] ?? ''
    if (/format\s*:\s*[^\s'"{]*\{/.test(line)) refuserAt(pos[0])(...QUOTE_FORMAT)
    refuserAt(pos[0])(`${message}.`)
  }
  const businesses = pairsOf(document.contents).find((pair) => keyOf(pair) === 'businesses')?.value
  visit(document, {
    Map(_, map) {
      const seen = new Set<string>()
      for (const pair of map === businesses ? [] : map.items) {
        const key = keyOf(pair)
        if (seen.has(key)) refuserAt(offsetOf(pair))(`The key ${quoted(key)} is given twice.`)
        if (map === document.contents && key !== 'businesses' && !key.startsWith('x-'))
          refuserAt(offsetOf(pair))(
            `There is no key ${quoted(key)} at the top.`,
            suggest(key, ['businesses']),
          )
        seen.add(key)
      }
    },
  })
  if (!isMap(businesses)) refuserAt(0)('The file needs "businesses:", with each name under it.')

  return pairsOf(businesses).map((pair) => {
    const business = keyOf(pair)
    const offsetFor = (key: string | undefined): number | undefined =>
      offsetOf(pairsOf(pair.value).find((each) => keyOf(each) === key) ?? pair)
    let given: unknown
    try {
      given = (isNode(pair.value) && pair.value.toJS(document, { maxAliasCount: 100 })) || {}
    } catch (error) {
      refuserAt(offsetOf(pair))(`${messageOf(error)}.`)
    }
    if (given === 'null' || given === '~') given = {}
    if (!isRecord(given))
      return refuserAt(offsetOf(pair))(`${business} needs keys and values, such as "step: 100".`)
    const read = Object.entries(given).map(([key, value]) =>
      readSetting(key, value, refuserAt(offsetFor(key))),
    )
    const settings: Entry['settings'] = { ...Object.fromEntries(read), business }
    if (settings.keyFile) settings.keyFile = resolve(dirname(path), settings.keyFile)
    const keyIn = (message: string): string | undefined => {
      const found = Object.entries(given).map(([key, value]) => [key, `--${key} `, quoted(value)] as const)
      return (found.find(([, flag]) => message.includes(flag)) ??
        found.find(([, , value]) => message.includes(value)))?.[0]
    }
    return { settings, placeOf: (message) => placeAt(offsetFor(keyIn(message))) }
  })
}

function readSetting(key: string, value: unknown, refuse: Refuse): [string, unknown] {
  const { name, kind } =
    OPTIONS.get(key) ?? refuse(`There is no key ${quoted(key)}.`, suggest(key, [...OPTIONS.keys()]))
  if (key === 'format' && (typeof value !== 'string' || value === '')) refuse(...QUOTE_FORMAT)
  if (key === 'description' && (value === 'null' || value === '~')) return [name, '']
  const word = typeof value === 'string' ? value.toLowerCase() : ''
  const isYes = ['true', 'yes', 'on'].includes(word)
  const read = kind === FLAG && (isYes || ['false', 'no', 'off'].includes(word)) ? isYes : value
  return kind.fits(read) ? [name, read] : refuse(`${key} must be ${kind.name}.`)
}

function pairsOf(node: unknown): Pair[] {
  return isMap(node) ? node.items : []
}

function keyOf({ key }: Pair): string {
  return String(isScalar(key) ? (key.source ?? key.value) : key)
}

function offsetOf({ key }: Pair): number | undefined {
  return (key as Node | null)?.range?.[0]
}
