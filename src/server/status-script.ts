/** What the status page runs in the browser. It writes only text nodes, so nothing in a status can become HTML. */
export const STATUS_SCRIPT = String.raw`
const POLL_MS = 1000
const MOST_BUSINESSES = 48
const MOST_PROBLEMS = 5
const byId = (id) => document.getElementById(id)
const grouped = (number) => Math.round(number).toLocaleString('en')
const totalOf = (business) => business.issued + business.issuedInSegments
let token = ''
let latest

function element(tag, children, properties) {
  const node = Object.assign(document.createElement(tag), properties)
  node.append(...children)
  return node
}

function timeLeft({ yearsLeft }) {
  if (yearsLeft === null) return 'too little history for a forecast'
  if (yearsLeft >= 1e6) return 'over a million years left'
  return yearsLeft < 1 ? Math.floor(yearsLeft * 365.25) + ' days left' : yearsLeft.toFixed(1) + ' years left'
}

function cardOf(business) {
  const buffers = business.buffers.map(({ held, size, isActive }, index) => {
    const text = 'Buffer ' + (index + 1) + (isActive ? ', in use: ' : ', standby: ') + grouped(held)
    return element('label', [text, element('meter', [], { max: size || 1, value: held })])
  })
  const state = business.state === 'ok' ? '' : ', ' + business.state.toUpperCase()
  return element('article', [
    element('h2', [business.business + state]),
    ...buffers,
    ...(latest.reserve ? [element('p', ['Reserve: ' + grouped(business.reserved)])] : []),
    element('p', [grouped(business.rate) + ' a second; ' + timeLeft(business)]),
  ])
}

function showProblems(businesses) {
  // After a restore, every business has the same message.
  const troubled = businesses.filter(({ problem, state }) => problem && state !== 'retired')
  const messages = [...new Set(troubled.map(({ problem }) => problem))]
  const shown = messages.slice(0, MOST_PROBLEMS)
  if (messages.length > shown.length) shown.push('And ' + grouped(messages.length - shown.length) + ' more.')
  if (latest.isReserveBroken) shown.unshift('The reserve file cannot be used.')
  if (latest.database === 'down') shown.unshift('The database is DOWN. The log of the service says why.')
  // Text that is left in place stays selected, so that its command can be copied.
  if (byId('problems').textContent !== shown.join(''))
    byId('problems').replaceChildren(...shown.map((text) => element('p', [text])))
}

function show() {
  const { businesses, database, workers } = latest
  showProblems(businesses)
  byId('summary').textContent = 'Database: ' + database + '. Workers: ' + workers + '.'
  const wanted = byId('filter').value.trim().toLowerCase()
  const found = businesses.filter(({ business }) => business.toLowerCase().includes(wanted))
  // Those in trouble come first, and then the busiest. Totals change their order less often than rates do.
  found.sort((a, b) => (a.state === 'ok') - (b.state === 'ok') || totalOf(b) - totalOf(a))
  const shown = found.slice(0, MOST_BUSINESSES)
  byId('count').textContent = shown.length + ' of the ' + grouped(businesses.length) + ' businesses that are open'
  byId('businesses').replaceChildren(...shown.map(cardOf))
  byId('list').hidden = false
}

function addRates(status) {
  status.atMs = performance.now()
  const before = new Map(latest?.businesses.map((each) => [each.business, totalOf(each)]))
  const seconds = (status.atMs - (latest?.atMs ?? 0)) / 1000
  for (const each of status.businesses)
    each.rate = Math.max(0, totalOf(each) - (before.get(each.business) ?? totalOf(each))) / seconds
}

async function refresh() {
  const headers = token ? { authorization: 'Bearer ' + token } : {}
  const response = await fetch('v1/status', { headers, referrerPolicy: 'no-referrer', signal: AbortSignal.timeout(8000) })
  const body = await response.json()
  byId('login').hidden = response.status !== 401
  if (response.status === 401) return token ? 'That token is wrong.' : ''
  if (!response.ok) return body.error.message
  addRates(body)
  latest = body
  show()
  return ''
}

async function poll() {
  const startMs = performance.now()
  if (!document.hidden)
    byId('error').textContent = await refresh().catch(() => 'The service is not answering, so what is shown may be old.')
  // A status of thousands of businesses takes time, which is the service's too.
  setTimeout(poll, Math.max(POLL_MS, Math.min(10_000, 20 * (performance.now() - startMs))))
}

byId('filter').oninput = show
byId('login').onsubmit = (event) => {
  event.preventDefault()
  token = byId('token').value.trim()
}
poll()
`
