import { subjectOf } from '../admin/capacity.js'
import { readBusinesses } from '../admin/list.js'
import { type Member, setSizeOf } from '../admin/members.js'
import { toPlan } from '../capacity/plan.js'
import { buildReports } from '../capacity/report.js'
import { judge, summarize } from '../capacity/verdict.js'
import type { Connection } from '../database/database.js'
import { hasCode, type IdgenError } from '../errors.js'
import { NOW } from '../store/sequence-row.js'
import { durabilityProblem, engineProblem, readServerSafety } from '../store/server-safety.js'
import { ok, type Outcome, problem } from './finding.js'
import type { ServerFacts } from './replication.js'

const NO_IDS = 'No ID can be claimed from this database.'
const REPEATS = 'IDs issued just before a crash could be issued again.'

export function fromError(error: IdgenError, risk = NO_IDS, status: 'warn' | 'fail' = 'fail'): Outcome {
  const fix =
    error.message.slice(error.reason.length).trim() || 'Remove the cause, then run `idgen doctor` again.'
  return problem(status, error.reason, risk, fix)
}

export async function checkEngine(connection: Connection): Promise<Outcome> {
  const error = engineProblem(await readServerSafety(connection), connection.label)
  return error ? fromError(error, REPEATS) : ok('InnoDB.')
}

export async function checkDurability(connection: Connection, hasTables: boolean): Promise<Outcome> {
  const safety = await readServerSafety(connection, hasTables)
  const error = durabilityProblem(safety, connection.label)
  if (!error) return ok('Each commit is flushed to disk.')
  if (!safety.unsafeAllowed) return fromError(error, REPEATS)
  return problem('warn', `${error.reason} An operator has accepted that.`, REPEATS, 'Set it to 1.')
}

/** Tries an update that matches no row, so that roles and proxies are judged by what they really allow. */
export async function checkGrants(connection: Connection): Promise<Outcome> {
  try {
    await connection.query("UPDATE idgen_sequence SET value = value, revision = revision WHERE name = ''")
    return ok('This user can claim.')
  } catch (error) {
    if (!hasCode(error, 'ACCESS_DENIED')) throw error
    return problem('fail', error.reason, NO_IDS, 'GRANT SELECT, UPDATE on the idgen tables to this user.')
  }
}

export function checkWritable(facts: ServerFacts): Outcome {
  if ((facts.get('read_only') ?? 'OFF') === 'OFF') return ok('The server is writable.')
  return problem(
    'fail',
    'The server is read-only, as a replica is.',
    "Claims fail; with a privileged user they succeed, and repeat the primary's IDs.",
    'Point the URL at the primary, or finish the promotion with SET GLOBAL read_only = OFF.',
  )
}

export async function checkClock(connection: Connection): Promise<Outcome> {
  const { rows } = await connection.query(`SELECT ${NOW[connection.dialect]} AS now`)
  const skew = Math.abs(Number(rows[0]?.now) - Math.floor(Date.now() / 1000))
  if (skew <= 5) return ok("Within 5 s of the server's.")
  return problem(
    skew > 300 ? 'fail' : 'warn',
    `This machine's clock is ${skew} s from the server's.`,
    'IDs stay unique, but may carry the wrong date.',
    'Run NTP on both.',
  )
}

export async function checkHeadroom(members: Member[]): Promise<Outcome> {
  const subjects = (await readBusinesses(members, [])).map(subjectOf)
  const reports = buildReports(subjects, { plan: toPlan({}), targetYears: undefined, nowMs: Date.now() })
  const { status, businesses } = judge(reports, {})
  const [tightest] = businesses
  if (!tightest) return ok('No business is registered yet.')
  if (status === 'ok') return ok(`The tightest: ${summarize(tightest)}.`)
  const worst = businesses.filter((business) => business.status !== 'ok').slice(0, 5)
  return problem(
    status === 'critical' ? 'fail' : 'warn',
    `${worst.map(summarize).join('; ')}.`,
    'A business that is halted, or at its ceiling, refuses every claim.',
    'Lift a halt with `idgen advance`; raise a ceiling or widen {seq:N} with `idgen alter`.',
  )
}

export async function checkShares(members: Member[]): Promise<Outcome> {
  const size = setSizeOf(members)
  const unfinished = (await readBusinesses(members, [])).find((rows) => {
    return rows.length < members.length || rows.some((row) => row.stride !== size || row.paused)
  })
  if (unfinished) {
    const fix = 'Repeat the command that was interrupted, or run `idgen init --set` with every member.'
    return problem(
      'fail',
      `${unfinished[0].name} is not complete on every member.`,
      'Its claims may be refused.',
      fix,
    )
  }
  if (members.length === size) return ok(`All ${size} members, each with its own share.`)
  const detail = `Only ${members.length} of the set's ${size} members could be checked.`
  return problem('warn', detail, 'Clients with this list have fewer to fall back on.', 'List every member.')
}
