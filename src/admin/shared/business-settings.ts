import { invalidOption } from '../../base/errors.js'
import { type Integer, MAX_NUMBER, smallest, toBigInt, toInteger } from '../../base/input/integer.js'
import { readOptions } from '../../base/input/options.js'
import { type BusinessSettings, STEP_OPTIONS } from '../../config/options/business.js'
import type { Steps } from '../../engine/claim-sizer.js'
import { standardZone, toTimezone } from '../../format/calendar.js'
import { DEFAULT_MAX_STEP, DEFAULT_STEP, type Definition } from '../../format/definition.js'
import { DEFAULT_FORMAT, type Format, formatOf, NUMERIC_FORMAT, parseFormat } from '../../format/format.js'
import { readKeyFile } from './keys.js'

export type Described = Definition & { description: string }

const MAX_DESCRIPTION = 255

export function defaultsFor(name: string): Described {
  const { ceiling, gene } = parseFormat(DEFAULT_FORMAT)
  return {
    name,
    format: DEFAULT_FORMAT,
    pastDigits: [],
    geneMod: 10 ** (gene?.width ?? 0),
    timezone: 'UTC',
    ...defaultSteps(ceiling),
    ceiling,
    description: '',
  }
}

/** `base` with the given settings applied and checked. What follows from the format moves with it. */
export function applySettings(base: Described, settings: BusinessSettings): Described {
  if (settings.numeric && settings.format !== undefined)
    throw invalidOption('format', (spell) => `Give ${spell('format')} or ${spell('numeric')}, not both.`)
  const before = formatOf(base)
  const format = parseFormat(settings.numeric ? NUMERIC_FORMAT : (settings.format ?? base.format))
  const ceiling = base.ceiling === before.ceiling ? format.ceiling : smallest(base.ceiling, format.ceiling)
  const description = String(settings.description ?? base.description)
  if (Array.from(description).length > MAX_DESCRIPTION) {
    throw invalidOption('description', `The description is longer than ${MAX_DESCRIPTION} characters.`)
  }
  // Neither would be stored as it is given.
  if (settings.description?.includes('\0') || /\p{Cs}/u.test(description))
    throw invalidOption('description', 'The description is not valid text.')
  const max = toBigInt(
    settings.max ?? ceiling,
    { option: 'max', given: `With the format ${format.text}` },
    1n,
    format.ceiling,
  )
  return {
    name: base.name,
    format: format.text,
    pastDigits: base.pastDigits,
    geneMod: geneModFor(
      format,
      settings.geneMod,
      format.gene?.width === before.gene?.width ? base.geneMod : null,
    ),
    timezone: settings.timezone === undefined ? base.timezone : toTimezone(settings.timezone),
    ...stepsUnder(max, base, settings),
    key: keyFor(format, base, settings),
    ceiling: max,
    description,
  }
}

/** A claim that a restart strands should be a small part of the room. */
function defaultSteps(ceiling: bigint): Steps {
  const part = (divisor: number, most: number): number => {
    const digits = String(Math.min(most, Math.max(1, Math.floor(Number(ceiling + 1n) / divisor))))
    return Number(digits.charAt(0).padEnd(digits.length, '0'))
  }
  return { step: part(2e7, DEFAULT_STEP), maxStep: part(1000, DEFAULT_MAX_STEP) }
}

/** The steps under a new ceiling. Those that were the defaults for the old one move with it. */
export function stepsUnder(ceiling: bigint, base: Definition, settings: BusinessSettings): Steps {
  const [before, after] = [defaultSteps(base.ceiling), defaultSteps(ceiling)]
  const follow = (name: keyof Steps): number => (base[name] === before[name] ? after[name] : base[name])
  return applySteps({ step: follow('step'), maxStep: follow('maxStep') }, settings)
}

export function applySteps(base: Steps, settings: Pick<BusinessSettings, 'step' | 'maxStep'>): Steps {
  const given = readOptions(STEP_OPTIONS, settings)
  const step = given.step ?? base.step
  const maxStep = given.maxStep ?? Math.max(base.maxStep, step)
  if (maxStep < step) {
    throw invalidOption(
      'maxStep',
      (spell) => `${spell('maxStep', maxStep)} is below the step, ${step}.`,
      (spell) => `Lower ${spell('step')} too.`,
    )
  }
  return { step, maxStep }
}

export function startOf(settings: BusinessSettings, ceiling = MAX_NUMBER): bigint {
  return toBigInt(settings.start ?? 1, { option: 'start' }, 1n, ceiling)
}

/** How the IDs of `actual` differ in form from those of `wanted`, in words. */
export function formDifferences(actual: Definition, wanted: Definition): string[] {
  return [
    ...(actual.format === wanted.format ? [] : [`format ${actual.format}, not ${wanted.format}`]),
    ...(actual.geneMod === wanted.geneMod
      ? []
      : [`gene-mod ${actual.geneMod ?? 'none'}, not ${wanted.geneMod ?? 'none'}`]),
    ...(actual.key && wanted.key && actual.key !== wanted.key ? ['another key'] : []),
    ...(hasSameZone(actual, wanted) ? [] : [`time zone ${actual.timezone}, not ${wanted.timezone}`]),
  ]
}

/** Node versions differ in how they spell some zones. */
export function hasSameZone(actual: Definition, wanted: Definition): boolean {
  return actual.timezone === wanted.timezone || standardZone(actual.timezone) === wanted.timezone
}

function geneModFor({ gene }: Format, given: Integer | undefined, kept: number | null): number | null {
  const geneDigits = gene?.width ?? 0
  const limit = 10 ** geneDigits
  if (geneDigits > 0)
    return toInteger(
      given ?? kept ?? limit,
      { option: 'geneMod', given: `With {gene:${geneDigits}}` },
      1,
      limit,
    )
  if (given === undefined) return null
  throw invalidOption('geneMod', (spell) => `${spell('geneMod')} needs a {gene:N} in the format.`)
}

/** Undefined for a scrambled format whose key is yet to be drawn. */
function keyFor(
  { isScrambled }: Format,
  base: Definition,
  { keyFile, newKey }: BusinessSettings,
): string | undefined {
  if (!isScrambled && (keyFile !== undefined || newKey))
    throw invalidOption(
      'keyFile',
      (spell) => `${spell('keyFile')} and ${spell('newKey')} need {scrambled:N} in the format.`,
    )
  if (keyFile !== undefined && newKey)
    throw invalidOption('keyFile', (spell) => `Give ${spell('keyFile')} or ${spell('newKey')}, not both.`)
  return keyFile === undefined ? (isScrambled ? base.key : undefined) : readKeyFile(keyFile)
}
