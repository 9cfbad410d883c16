import Table from 'cli-table3'
import type { Edge, Grid, Target } from '../capacity/advice.js'
import { WORST_CLAIMS_STRANDED } from '../capacity/burn.js'
import { isStated, type Plan, YEAR_DAYS } from '../capacity/plan.js'
import { type CapacityReport, dayAfter, isJudgedByPlan, MAX_DETAILED } from '../capacity/report.js'
import { headline, lifetime } from '../capacity/verdict.js'
import { colour, columns, grouped, wrapped } from './text.js'

/** The lines that `idgen capacity` prints. */
export function renderCapacity(reports: CapacityReport[]): string[] {
  const [first] = reports
  if (!first) return []
  const isDetailed = reports.length <= MAX_DETAILED
  return [
    ...wrapped(headline(reports)).map((line) => colour.bold(line)),
    '',
    ...(isDetailed ? reports.flatMap(renderDetail) : renderOverview(reports, first)),
    ...(showsPlan(first)
      ? [colour.bold('Assumptions'), ...renderPlan(first.plan, reports)]
      : wrapped(PLAN_HINT)),
  ]
}

const ABOUT_DEPLOYS =
  'A deploy restarts every node. A node claims a step when it starts, and what it has not handed out when it stops is lost, unless a reserve keeps it.'
const PLAN_HINT = 'For a forecast, describe your fleet: --ids-per-day, --nodes and --deploys-per-day.'

/** A forecast from defaults alone says nothing about a real business, so it is shown only where it was asked for. */
function showsPlan({ plan, business, target }: CapacityReport): boolean {
  return isStated(plan) || business === null || target !== undefined
}

function renderOverview(reports: CapacityReport[], first: CapacityReport): string[] {
  type Column = [title: string, cell: (report: CapacityReport) => string]
  const measured: Column[] = [
    ['BUSINESS', ({ business, halted }) => `${business}${halted ? ' HALTED' : ''}`],
    ['USED', ({ usedPercent }) => `${bar(usedPercent, 6)} ${percent(usedPercent).padStart(6)}`],
    ['MEASURED BURN', measuredCell],
    ['RUNS OUT', ({ runsOutOn }) => runsOutOn ?? '-'],
  ]
  const planned: Column[] = [
    ['BY PLAN', (report) => (isJudgedByPlan(report) ? duration(report.yearsLeft) : '-')],
    ['AT WORST', (report) => (isJudgedByPlan(report) ? duration(report.worstCaseYearsLeft) : '-')],
  ]
  const targets: Column[] = [
    ['STEP', ({ target }) => String(target?.largestStep ?? 'none')],
    ['DIGITS', ({ target }) => String(target?.fewestDigits ?? 'none')],
  ]
  const shown = [...measured, ...(isStated(first.plan) ? planned : []), ...(first.target ? targets : [])]
  const head = shown.map(([title]) => title)
  const rows = reports.map((report) => shown.map(([, cell]) => cell(report)))
  const rightAligned = [...shown.keys()].slice(measured.length)
  return [...columns(head, rows, rightAligned), '', 'Name a business for its details.', '']
}

function measuredCell({ measuredBurn }: CapacityReport): string {
  if (!measuredBurn) return 'too little history'
  return `${brief(measuredBurn.perDay)}/day in ${Math.max(1, Math.round(measuredBurn.windowDays))} d`
}

function renderDetail(report: CapacityReport): string[] {
  const { edge, grid, target } = report
  const measured = [...renderHeading(report), ...renderRates(report), ...renderMeasuredRemarks(report)]
  if (!showsPlan(report)) return [...measured, '']
  return [
    ...measured,
    ...(edge ? renderEdge(edge) : []),
    '',
    ...renderSplit(report),
    ...renderArithmetic(report),
    ...(grid ? renderGrid(grid, report) : []),
    ...(target ? renderTarget(target, report) : []),
  ]
}

function renderHeading(report: CapacityReport): string[] {
  const { usedPercent, period, remaining, step, maxStep } = report
  const name = colour.bold(report.business ?? 'What-if')
  const inFullest = period ? ` in its fullest ${period.unit}` : ''
  const inPresent = period ? ` in the present ${period.unit}` : ''
  const steps = report.consecutive ? 'consecutive' : `step ${grouped(step)}, max-step ${grouped(maxStep)}`
  const halt = report.halted ? colour.red('  HALTED') : ''
  return [
    `${name}  ${bar(usedPercent, 20)}  ${percent(usedPercent)} used${inFullest}${halt}`,
    ...wrapped(`${grouped(remaining)} numbers left${inPresent}; ${steps}`),
  ]
}

function renderRates(report: CapacityReport): string[] {
  const { burnPerDay: burn, measuredBurn } = report
  const row = (name: string, perDay: number, years: number | null): string[] => {
    return [name, grouped(perDay), duration(years), dayAfter(Date.now(), years) ?? '-']
  }
  const plannedRow = (name: string, perDay: number, years: number | null): string[] => {
    if (isJudgedByPlan(report)) return row(name, perDay, years)
    return [`${name} (assumed)`, grouped(perDay), duration(years), '-']
  }
  const rows: string[][] = []
  if (measuredBurn) {
    const name = `measured, last ${measuredBurn.windowDays.toFixed(1)} days`
    rows.push(row(name, measuredBurn.perDay, report.measuredYearsLeft))
  }
  if (showsPlan(report)) {
    rows.push(plannedRow('expected', burn.expected, report.yearsLeft))
    rows.push(plannedRow('worst case', burn.worstCase, report.worstCaseYearsLeft))
  }
  return rows.length > 0 ? [table(['', 'numbers a day', 'lasts', 'runs out'], rows)] : []
}

function renderMeasuredRemarks({ business, measuredBurn }: CapacityReport): string[] {
  if (!measuredBurn) {
    // A what-if has no business, and so no history to wait for.
    return business ? ['Measured burn: too little history. It takes a day from the first claim.'] : []
  }
  if (!measuredBurn.jumpsPerDay) return []
  return wrapped(
    `Measured burn includes ${grouped(measuredBurn.jumpsPerDay)} a day in jumps, after restarts and failovers of the database.`,
  )
}

function renderEdge({ idsPerDay, yearsBelow, yearsAbove }: Edge): string[] {
  const before = lifetime(yearsBelow ?? Infinity)
  const after = lifetime(yearsAbove ?? Infinity)
  const text = `Near an edge: from ${grouped(idsPerDay)} IDs a day each node makes one more claim before it restarts, and ${before} become ${after}.`
  return wrapped(text).map((line) => colour.yellow(line))
}

function renderSplit({ burnPerDay: burn }: CapacityReport): string[] {
  const line = (name: string, perDay: number): string => {
    const percentage = burn.expected > 0 ? (perDay * 100) / burn.expected : 0
    return `  ${name.padEnd(22)}${bar(percentage, 20)} ${percent(percentage).padStart(6)}  ${grouped(perDay)} a day`
  }
  return [
    colour.bold('Expected burn'),
    line('IDs handed out', burn.handedOut),
    line('stranded by restarts', burn.stranded),
    '',
  ]
}

function renderArithmetic({ burnPerDay: burn, plan, remaining, period, max }: CapacityReport): string[] {
  const line = (name: string, text: string): string[] => {
    return wrapped(text, ' '.repeat(12)).map((part, index) =>
      index === 0 ? `  ${name.padEnd(10)}${part.trimStart()}` : part,
    )
  }
  const ids = `${grouped(burn.handedOut)} IDs`
  const reserves = burn.lostReserves > 0 ? ` + ${grouped(burn.lostReserves)} in lost reserves` : ''
  const growing = plan.growth > 0 ? `, year by year as traffic grows` : ''
  return [
    colour.bold('Arithmetic'),
    ...line(
      'restarts',
      `${amount(plan.nodes)} nodes x ${amount(plan.deploysPerDay)} deploys + ${amount(plan.restartsPerDay)} others = ${amount(burn.restarts)} a day`,
    ),
    ...line(
      'expected',
      `${ids} + ${amount(burn.lossyRestarts)} restarts x ${grouped(burn.strandedPerRestart)} stranded = ${grouped(burn.expected)}`,
    ),
    ...line(
      'worst',
      `${ids} + ${amount(burn.restarts)} restarts x ${WORST_CLAIMS_STRANDED} x ${grouped(burn.largestClaim)}${reserves} = ${grouped(burn.worstCase)}`,
    ),
    ...line(
      'lasts',
      period
        ? `until this ${period.unit} needs over ${grouped(remaining)} more numbers, or another over ${grouped(max)}, or its dates run out${growing}`
        : `${grouped(remaining)} left / numbers a day / ${YEAR_DAYS} days a year${growing}`,
    ),
    '',
  ]
}

function renderGrid(grid: Grid, { step, plan }: CapacityReport): string[] {
  const rows = grid.steps.map((tried, row) => [
    grouped(tried),
    ...grid.deploysPerDay.map((deploys, column) => {
      const text = duration(grid.years[row]?.[column] ?? null)
      return tried === step && deploys === plan.deploysPerDay ? colour.bold(`* ${text}`) : text
    }),
  ])
  const head = ['step', ...grid.deploysPerDay.map((deploys) => `${amount(deploys)} a day`)]
  return [
    colour.bold('How long they are expected to last, by step and deploys (* this plan)'),
    table(head, rows),
    '',
  ]
}

function renderTarget(target: Target, { maxStep, consecutive }: CapacityReport): string[] {
  const cap = target.maxStep === maxStep ? '' : `, with max-step ${grouped(target.maxStep ?? 0)}`
  return [
    colour.bold(`To last ${amount(target.years)} years, even at worst`),
    ...(consecutive
      ? []
      : [
          `  largest step   ${target.largestStep === null ? 'none is small enough' : grouped(target.largestStep) + cap}`,
        ]),
    `  fewest digits  ${target.fewestDigits === null ? 'even 19 are too few' : `${target.fewestDigits}, at the present step`}`,
    '',
  ]
}

function renderPlan(plan: Plan, reports: CapacityReport[]): string[] {
  const line = (input: keyof Plan, name: string, text = amount(Number(plan[input]))): string => {
    return `  ${name.padEnd(22)}${text}${plan.assumed.includes(input) ? colour.dim(' (assumed)') : ''}`
  }
  const disk = plan.ephemeralReserve ? 'lost at each restart' : 'kept across deploys'
  return [
    line('nodes', 'nodes'),
    line('deploysPerDay', 'deploys a day'),
    line('restartsPerDay', 'other restarts a day'),
    line('idsPerDay', 'IDs a day'),
    line('peakIdsPerSecond', 'peak IDs a second'),
    ...(plan.growth > 0 ? [line('growth', 'growth', `${amount(plan.growth)}% a year`)] : []),
    ...(plan.reserveSize > 0
      ? [line('reserveSize', 'reserve', `${grouped(plan.reserveSize)}, ${disk}`)]
      : []),
    ...(reports.every(({ consecutive }) => consecutive) ? [] : wrapped(ABOUT_DEPLOYS, '  ')),
  ]
}

function table(head: string[], rows: string[][]): string {
  const colAligns = head.map((_, index) => (index === 0 ? 'left' : 'right'))
  // Empty styles turn cli-table3's own colours off.
  const result = new Table({ head, colAligns, style: { head: [], border: [], compact: true } })
  result.push(...rows)
  return result.toString()
}

function bar(percentage: number, width: number): string {
  const filled = Math.round((Math.min(100, percentage) / 100) * width)
  return '█'.repeat(filled) + '░'.repeat(width - filled)
}

function percent(percentage: number): string {
  return `${percentage.toFixed(1)}%`
}

function duration(years: number | null): string {
  if (years === null) return 'no end'
  if (years >= 1e6) return '>1M years'
  if (years >= 100) return `${Math.round(years)} years`
  return years * YEAR_DAYS < 1 ? '<1 day' : lifetime(years)
}

/** A whole number from 100 up, and three significant figures below that. */
function amount(value: number): string {
  return value >= 100 ? grouped(value) : String(Number(value.toPrecision(3)))
}

/** Such as 4.9k or 12M. */
function brief(value: number): string {
  const power = Math.min(4, Math.max(0, Math.floor(Math.log10(value) / 3)))
  return `${amount(value / 1000 ** power)}${['', 'k', 'M', 'G', 'T'][power]}`
}
