import Table from 'cli-table3'
import type { Edge, Grid, Target } from '../capacity/advice.js'
import { WORST_CLAIMS_STRANDED } from '../capacity/burn.js'
import { isStated, type Plan, YEAR_DAYS } from '../capacity/plan.js'
import { type CapacityReport, dayAfter } from '../capacity/report.js'
import { lifetime } from '../capacity/verdict.js'
import { colour, columns, grouped, wrapped } from './text.js'

/** The lines that `idgen capacity` prints. */
export function renderCapacity(reports: CapacityReport[]): string[] {
  const [first] = reports
  if (!first) return []
  // Reports have a grid only when they are few enough to be shown in full.
  const isDetailed = first.grid !== undefined
  const body = isDetailed ? reports.flatMap(renderDetail) : renderOverview(reports)
  return [...body, colour.bold('Assumptions'), ...renderPlan(first.plan)]
}

function renderOverview(reports: CapacityReport[]): string[] {
  const rows = reports.map((report) => {
    const { measuredBurn, target } = report
    return [
      `${report.business}${report.halted ? ' HALTED' : ''}`,
      `${bar(report.usedPercent, 6)} ${percent(report.usedPercent).padStart(6)}`,
      years(report.yearsLeft),
      years(report.worstCaseYearsLeft),
      measuredBurn
        ? `${brief(measuredBurn.perDay)}/day in ${measuredBurn.windowDays.toFixed(0)} d`
        : 'too little history',
      report.runsOutOn ?? '-',
      ...(target ? [String(target.largestStep ?? 'none'), String(target.fewestDigits ?? 'none')] : []),
    ]
  })
  const head = [
    'BUSINESS',
    'USED',
    'YEARS',
    'AT WORST',
    'MEASURED BURN',
    'RUNS OUT',
    ...(reports[0]?.target ? ['STEP', 'DIGITS'] : []),
  ]
  const rightAligned = ['YEARS', 'AT WORST', 'STEP', 'DIGITS'].map((title) => head.indexOf(title))
  return [
    ...columns(head, rows, rightAligned),
    '',
    'YEARS and AT WORST follow the assumptions. Name a business for its arithmetic.',
    '',
  ]
}

function renderDetail(report: CapacityReport): string[] {
  const { edge, grid, target } = report
  return [
    ...renderHeading(report),
    renderYears(report),
    ...renderMeasuredRemarks(report),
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
  const halt = report.halted ? colour.red('  HALTED') : ''
  return [
    `${name}  ${bar(usedPercent, 20)}  ${percent(usedPercent)} used${inFullest}${halt}`,
    ...wrapped(
      `${grouped(remaining)} numbers left${inPresent}; step ${grouped(step)}, max-step ${grouped(maxStep)}`,
    ),
  ]
}

function renderYears(report: CapacityReport): string {
  const { burnPerDay: burn, measuredBurn } = report
  const row = (name: string, perDay: number, left: number | null): string[] => {
    return [name, grouped(perDay), years(left), dayAfter(Date.now(), left) ?? '-']
  }
  const basis = isStated(report.plan) ? '' : ' (assumed)'
  const rows = [
    row(`expected${basis}`, burn.expected, report.yearsLeft),
    row(`worst case${basis}`, burn.worstCase, report.worstCaseYearsLeft),
  ]
  if (measuredBurn) {
    const name = `measured, last ${measuredBurn.windowDays.toFixed(1)} days`
    rows.push(row(name, measuredBurn.perDay, report.measuredYearsLeft))
  }
  return table(['', 'numbers a day', 'years', 'runs out'], rows)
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
      'years',
      period
        ? `until a ${period.unit} needs over ${grouped(max)} numbers, or its dates run out${growing}`
        : `${grouped(remaining)} left / numbers a day / ${YEAR_DAYS}${growing}`,
    ),
    '',
  ]
}

function renderGrid(grid: Grid, { step, plan }: CapacityReport): string[] {
  const rows = grid.steps.map((tried, row) => [
    grouped(tried),
    ...grid.deploysPerDay.map((deploys, column) => {
      const text = years(grid.years[row]?.[column] ?? null)
      return tried === step && deploys === plan.deploysPerDay ? colour.bold(`* ${text}`) : text
    }),
  ])
  const head = ['step', ...grid.deploysPerDay.map((deploys) => `${amount(deploys)} a day`)]
  return [colour.bold('Expected years by step and deploys (* this plan)'), table(head, rows), '']
}

function renderTarget(target: Target, { maxStep }: CapacityReport): string[] {
  const cap = target.maxStep === maxStep ? '' : `, with max-step ${grouped(target.maxStep ?? 0)}`
  return [
    colour.bold(`To last ${amount(target.years)} years, even at worst`),
    `  largest step   ${target.largestStep === null ? 'none is small enough' : grouped(target.largestStep) + cap}`,
    `  fewest digits  ${target.fewestDigits === null ? 'even 19 are too few' : `${target.fewestDigits}, at the present step`}`,
    '',
  ]
}

function renderPlan(plan: Plan): string[] {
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
    ...wrapped(
      'A deploy restarts every node. A node claims a step when it starts, and what it has not handed out when it stops is lost, unless a reserve keeps it.',
      '  ',
    ),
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

function years(value: number | null): string {
  if (value === null) return 'no end'
  if (value >= 1e6) return '>1M'
  if (value >= 1000) return grouped(value)
  return value < 1 ? lifetime(value) : value.toFixed(1)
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
