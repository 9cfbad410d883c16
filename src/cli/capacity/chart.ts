// The chart of the numbers that are left over time. Its labels are HTML, so that they keep their size on a phone.
import { type Markup, markup } from '../../base/html.js'
import { Forecast, yearsToBurn } from '../../capacity/forecast.js'
import type { CapacityReport } from '../../capacity/report.js'
import { brief, duration, type Rate } from './cells.js'

type Kind = Rate['kind']

/** Growth bends a line, so it is drawn in this many pieces. */
const PIECES = 40
/** A line that lasts far longer than the shortest leaves the chart, or it would squeeze the others against the axis. */
const WIDEST_RATIO = 10

export const CHART_STYLE = `
figure { display: grid; grid-template: 14rem auto / auto 1fr; gap: .25rem .5rem; margin: 1rem 0; font-size: .85rem }
figure svg { width: 100%; height: 100%; border: solid var(--Faint); border-width: 0 0 1px 1px }
.axis { display: flex; justify-content: space-between; color: var(--Faint) }
.axis.up { flex-direction: column; text-align: right }
.axis.along { grid-column: 2 }
polyline { fill: none; stroke-width: 2.5; vector-effect: non-scaling-stroke }
.measured { stroke: var(--Green) }
.expected { stroke: var(--Blue); stroke-dasharray: 9 4 }
.worstCase { stroke: var(--Red); stroke-dasharray: 2 4 }
`

/** A serial starts again, so its chart ends with the present period. Undefined if no line goes down. */
export function chartOf(report: CapacityReport, kinds: Kind[]): Markup | undefined {
  const remaining = Number(report.remaining)
  const lines = kinds.map((kind) => ({ kind, yearsToUse: yearsToUseBy(report, kind) }))
  const ends = lines.map(({ yearsToUse }) => yearsToUse(remaining) ?? Infinity)
  const finiteEnds = ends.filter(Number.isFinite)
  if (remaining === 0 || finiteEnds.length === 0) return undefined
  const span =
    report.period?.yearsToEnd ?? Math.min(Math.max(...finiteEnds), WIDEST_RATIO * Math.min(...finiteEnds))

  const drawn = lines.map(({ kind, yearsToUse }) => {
    const points = Array.from({ length: PIECES + 1 }, (_, piece) => {
      const years = yearsToUse((remaining * piece) / PIECES)
      return years === null ? '100,0' : `${((100 * years) / span).toFixed(2)},${(100 * piece) / PIECES}`
    })
    return markup`<polyline class="${kind}" points="${points.join(' ')}"/>`
  })
  const end = report.period ? `the end of this ${report.period.unit}` : `in ${duration(span)}`
  return markup`<figure>
<div class="axis up"><span>${brief(remaining)}</span><span>${brief(remaining / 2)}</span><span>0</span></div>
<svg viewBox="0 -1 100 101" preserveAspectRatio="none" role="img" aria-label="The numbers left over time. The table below has the figures.">${drawn}</svg>
<div class="axis along"><span>now</span><span>${end}</span></div>
</figure>`
}

/** A short piece of a line, which makes a table the chart's legend. */
export function sampleOf(kind: Kind): Markup {
  return markup`<svg width="30" height="10" aria-hidden="true"><polyline class="${kind}" points="0,5 30,5"/></svg>`
}

function yearsToUseBy(report: CapacityReport, kind: Kind): (count: number) => number | null {
  const { plan, step, maxStep, consecutive, measuredBurn } = report
  if (kind === 'measured')
    return (count) => yearsToBurn(count, plan.growth, (factor) => (measuredBurn?.perDay ?? 0) * factor)
  const forecast = new Forecast(plan, { step, maxStep, consecutive })
  return (count) => forecast.years(count, kind)
}
