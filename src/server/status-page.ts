// `GET /`. The page itself holds no data, so anybody may have it. Its script reads /v1/status, with a token if need be.
import { createHash } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { Markup, markup, page } from '../base/html.js'
import { send } from './respond.js'
import { STATUS_SCRIPT } from './status-script.js'

const STYLE = `
#problems p, #error:not(:empty) { padding: .5rem .75rem; border: 2px solid var(--Red); border-radius: .4rem }
#businesses { display: grid; grid-template-columns: repeat(auto-fill, minmax(17rem, 1fr)); gap: .75rem; margin-top: .75rem }
article { padding: .75rem; border: 1px solid var(--Rule); border-radius: .4rem; font-size: .9rem; font-variant-numeric: tabular-nums }
article h2 { margin: 0 0 .25rem; font-size: 1rem }
article p { margin: .25rem 0 0 }
article label { display: block; margin-top: .25rem }
input, button { font: inherit }
`

const BODY = markup`<h1>idgen</h1>
<p id="error" role="alert"></p>
<form id="login" hidden><label>Token <input id="token" type="password" required></label> <button>Show</button></form>
<div id="problems"></div>
<p id="summary"></p>
<div id="list" hidden>
<label>Find <input id="filter" type="search"></label> <span id="count" class="faint"></span>
<div id="businesses"></div>
</div>
<script>${new Markup(STATUS_SCRIPT)}</script>`

const PAGE = page('idgen status', STYLE, BODY)

const POLICY = [
  "default-src 'none'",
  `script-src 'sha256-${createHash('sha256').update(STATUS_SCRIPT).digest('base64')}'`,
  "style-src 'unsafe-inline'",
  'img-src data:',
  "connect-src 'self'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ')

export function serveStatusPage(response: ServerResponse): void {
  response.setHeader('Content-Security-Policy', POLICY)
  send(response, 200, 'text/html; charset=utf-8', PAGE)
}
