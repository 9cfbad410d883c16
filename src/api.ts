// The library's functions, each behind a check of its options. The command line has its own, in commander.
import * as advancing from './admin/advance.js'
import * as altering from './admin/alter.js'
import { SETTINGS_SPEC } from './admin/shared/business-settings.js'
import {
  checkOptions,
  either,
  FLAG,
  FUNCTION,
  isRecord,
  type Kind,
  NUMBER,
  RECORD,
  type Spec,
  TEXT,
  TEXTS,
} from './base/input/options.js'
import { STORE_SPEC } from './config/address.js'
import * as planning from './admin/capacity.js'
import * as parsing from './admin/create-parser.js'
import * as applying from './admin/apply/apply.js'
import * as exporting from './admin/list-yaml.js'
import * as examining from './admin/doctor/doctor.js'
import * as creating from './admin/init/init.js'
import * as keys from './admin/key.js'
import * as listing from './admin/list.js'
import * as migrating from './admin/migrate.js'
import * as registering from './admin/register.js'
import * as resuming from './admin/resume.js'
import * as retiring from './admin/retire.js'
import * as scripts from './admin/scripts.js'
import * as connecting from './connect.js'
import * as serving from './server/serve.js'

function checked<O, R>(call: (options: O) => Promise<R>, name: string, spec: Spec<O>): typeof call {
  return async (options) => (checkOptions(name, options, spec), call(options))
}

const SOURCE: Kind = {
  name: 'an object with claim and check',
  fits: (value) => isRecord(value) && FUNCTION.fits(value.claim) && FUNCTION.fits(value.check),
}
const SIGNAL: Kind = { name: 'an AbortSignal', fits: (value) => isRecord(value) && FLAG.fits(value.aborted) }

const { host: _host, port: _port, socketPath: _socketPath, database: _database, ...URL_SPEC } = STORE_SPEC
const ONE = { ...STORE_SPEC, business: TEXT }
const ABOVE = either(TEXT, TEXTS)
const DECLARED = { businesses: RECORD, file: TEXT }
const WAIT = { wait: NUMBER, onWait: FUNCTION, signal: SIGNAL }
const TIERS = { token: TEXT, reserve: TEXT, reserveSize: NUMBER, timeoutMs: NUMBER }
const ENGINE = { step: NUMBER, checkEveryMs: NUMBER }
const CAPACITY: Spec<planning.CapacityOptions> = {
  ...STORE_SPEC,
  businesses: TEXTS,
  step: NUMBER,
  maxStep: NUMBER,
  digits: NUMBER,
  targetYears: NUMBER,
  nodes: NUMBER,
  deploysPerDay: NUMBER,
  restartsPerDay: NUMBER,
  idsPerDay: NUMBER,
  peakIdsPerSecond: NUMBER,
  growth: NUMBER,
  reserveSize: NUMBER,
  ephemeralReserve: FLAG,
}
const THRESHOLDS = { warnYears: NUMBER, criticalYears: NUMBER, warnUsed: NUMBER, criticalUsed: NUMBER }

export const connect: typeof connecting.connect = checked(connecting.connect, 'connect', {
  ...STORE_SPEC,
  ...TIERS,
  ...ENGINE,
  source: SOURCE,
  onEvent: FUNCTION,
})
export const openSource: typeof connecting.openSource = checked(connecting.openSource, 'openSource', {
  ...STORE_SPEC,
  ...TIERS,
  onEvent: FUNCTION,
})
export const init: typeof creating.init = checked(creating.init, 'init', {
  ...STORE_SPEC,
  ...WAIT,
  set: FLAG,
  allowUnsafeDurability: FLAG,
})
export const register: typeof registering.register = checked(registering.register, 'register', {
  ...ONE,
  ...SETTINGS_SPEC,
  above: ABOVE,
})
export const alter: typeof altering.alter = checked(altering.alter, 'alter', { ...ONE, ...SETTINGS_SPEC })
export const advance: typeof advancing.advance = checked(advancing.advance, 'advance', {
  ...ONE,
  to: NUMBER,
  by: NUMBER,
  above: ABOVE,
  force: FLAG,
  overrule: NUMBER,
})
export const apply: typeof applying.apply = checked(applying.apply, 'apply', {
  ...STORE_SPEC,
  ...DECLARED,
  dryRun: FLAG,
  check: FLAG,
})
export const retire: typeof retiring.retire = checked(retiring.retire, 'retire', { ...ONE, undo: FLAG })
export const resume: typeof resuming.resume = checked(resuming.resume, 'resume', {
  ...STORE_SPEC,
  dryRun: FLAG,
  moved: FLAG,
})
export const list: typeof listing.list = checked(listing.list, 'list', ONE)
export const listYaml: typeof exporting.listYaml = checked(exporting.listYaml, 'listYaml', ONE)
export const readKey: typeof keys.readKey = checked(keys.readKey, 'readKey', ONE)
export const doctor: typeof examining.doctor = checked(examining.doctor, 'doctor', STORE_SPEC)
export const capacity: typeof planning.capacity = checked(planning.capacity, 'capacity', CAPACITY)
export const checkCapacity: typeof planning.checkCapacity = checked(planning.checkCapacity, 'checkCapacity', {
  ...CAPACITY,
  ...THRESHOLDS,
})
export const migrateStatus: typeof migrating.migrateStatus = checked(
  migrating.migrateStatus,
  'migrateStatus',
  STORE_SPEC,
)
export const migrateDown: typeof migrating.migrateDown = checked(migrating.migrateDown, 'migrateDown', {
  ...STORE_SPEC,
  all: FLAG,
  force: FLAG,
})
export const createParser: typeof parsing.createParser = checked(parsing.createParser, 'createParser', {
  ...ONE,
  ...DECLARED,
  shards: NUMBER,
  pastDigits: RECORD,
})

export const serve: typeof serving.serve = checked(
  async (options: serving.ServeOptions) => (
    checkOptions('connection', options.connection ?? {}, STORE_SPEC),
    serving.serve(options)
  ),
  'serve',
  {
    ...URL_SPEC,
    ...TIERS,
    ...ENGINE,
    ...WAIT,
    connection: RECORD,
    host: TEXT,
    port: NUMBER,
    metricsToken: TEXT,
    drain: NUMBER,
    businesses: TEXTS,
    log: FUNCTION,
  },
)

export const initSql: typeof scripts.initSql = (options = {}) => {
  checkOptions('initSql', options, { allowUnsafeDurability: FLAG })
  return scripts.initSql(options)
}

export const registerSql: typeof scripts.registerSql = (settings) => {
  checkOptions('registerSql', settings, { ...SETTINGS_SPEC, business: TEXT, above: ABOVE })
  return scripts.registerSql(settings)
}
