import { type Content, type Markup, markup, page } from '../../base/html.js'
import type { CapacityReport } from '../../capacity/report.js'
import { headline, judge } from '../../capacity/verdict.js'
import { grouped } from '../text.js'
import {
  aboutEdge,
  GRID_TITLE,
  gridOf,
  inputsOf,
  overviewOf,
  percent,
  PLAN_HINT,
  RATES_HEAD,
  ratesOf,
  showsPlan,
  targetOf,
} from './cells.js'
import { CHART_STYLE, chartOf, sampleOf } from './chart.js'

const STYLE = `
.table { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .4rem; border-bottom: 1px solid var(--Rule); text-align: right }
td:not(:first-child) { white-space: nowrap }
th:first-child, td:first-child { text-align: left }
meter { min-width: 3rem; print-color-adjust: exact }
figure, tr { break-inside: avoid }
h2, h3 { break-after: avoid }
@media (max-width: 30rem) { table { font-size: .75rem } th, td { padding-inline: .2rem } }
@media print { body { font-size: 12px } .table { overflow: visible } }
`

/** The page of `idgen capacity --html`. Those of `detailed` are shown in full, and the tightest comes first. */
export function renderCapacityPage(all: CapacityReport[], detailed: CapacityReport[]): string {
  const [first] = all
  const body = markup`<p class="faint">idgen capacity, ${new Date().toISOString().slice(0, 10)}</p>
<h1>${headline(all)}</h1>
${tightestFirst(detailed).map(detailOf)}
${all.length > detailed.length && overview(all)}
${first && assumptions(first)}`
  return page('idgen capacity', STYLE + CHART_STYLE, body)
}

export function tightestFirst(reports: CapacityReport[]): CapacityReport[] {
  return judge(reports, {}).businesses
}

function overview(reports: CapacityReport[]): Markup {
  const { head, rows } = overviewOf(tightestFirst(reports), percent)
  const titles = head.map((title) => title.toLowerCase())
  return markup`<h2>Every business</h2>${table(titles, rows)}`
}

function detailOf(report: CapacityReport): Markup {
  const { business, description, halted, remaining, period } = report
  const rates = ratesOf(report)
  const kinds = rates.map(({ kind }) => kind)
  const rows = rates.map(({ kind, cells: [name, ...rest] }) => [markup`${sampleOf(kind)} ${name}`, ...rest])
  const where = period && ` in the present ${period.unit}`
  return markup`<h2>${business ?? 'What-if'}${halted && ', HALTED'}</h2>
${description && markup`<p class="faint">${description}</p>`}
<p>${grouped(remaining)} numbers are left${where}.</p>
${chartOf(report, kinds)}
${rows.length > 0 && table(RATES_HEAD, rows)}
${showsPlan(report) && forecastOf(report)}`
}

function forecastOf(report: CapacityReport): Markup {
  const { burnPerDay: burn, edge, grid, target } = report
  const share = (name: string, perDay: number): Content[] => {
    const percentage = burn.expected > 0 ? (perDay * 100) / burn.expected : 0
    return [
      name,
      markup`<meter max="100" value="${percentage}"></meter>`,
      percent(percentage),
      grouped(perDay),
    ]
  }
  const shares = [share('IDs handed out', burn.handedOut), share('lost at restarts', burn.stranded)]
  const steps = grid && gridOf(grid, report)
  const advice = target && targetOf(target, report)
  return markup`${edge ? markup`<p>${aboutEdge(edge)}</p>` : ''}
<h3>Where the numbers go</h3>${table(['', '', 'share', 'a day'], shares)}
${steps && markup`<h3>${GRID_TITLE}</h3>${table(steps.head, steps.rows)}`}
${advice && markup`<h3>${advice.title}</h3>${table([], advice.rows)}`}`
}

function assumptions(report: CapacityReport): Markup {
  if (!showsPlan(report)) return markup`<p class="faint">${PLAN_HINT}</p>`
  const rows = inputsOf(report.plan).map(({ name, text, isAssumed }) => [
    name,
    isAssumed ? `${text} (assumed)` : text,
  ])
  return markup`<h2>Assumptions</h2>${table([], rows)}`
}

function table(head: string[], rows: Content[][]): Markup {
  const titles = head.map((title) => markup`<th>${title}</th>`)
  const lines = rows.map((row) => markup`<tr>${row.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`)
  return markup`<div class="table"><table><thead><tr>${titles}</tr></thead><tbody>${lines}</tbody></table></div>`
}
