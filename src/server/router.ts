import type { IncomingMessage, ServerResponse } from 'node:http'
import { unescape } from 'node:querystring'
import { IdgenError, quoted } from '../base/errors.js'
import type { Generator } from '../engine/generator.js'
import type { Guard } from './access.js'
import { Backlog } from './backlog.js'
import type { Directory } from './directory.js'
import { type Call, serveIds, serveLeafId } from './id-routes.js'
import { type Reports, serveMetrics, serveStatus } from './report-routes.js'
import { hasBody, type Query, readQuery, refuseBody } from './request.js'
import { HttpRefusal, sendError, sendJson } from './respond.js'
import { serveGenes, serveSegment, serveState, serveStates, type Upstream } from './segment-routes.js'

export interface RouterOptions extends Upstream, Reports {
  generator: Generator
  directory: Directory
  backlog: Backlog
  guards: { ids: Guard; reports: Guard }
}

interface Route {
  path: string
  /** The name of a business follows the path. */
  takesName: boolean
  methods: string[]
  parameters: (keyof Query)[]
  /** Undefined for the routes that anyone may call. */
  guard: Guard | undefined
  /** It refuses whatever it does not understand. Leaf's callers and probes send what they like. */
  isStrict: boolean
  maxWaiting: number | undefined
  serve: (response: ServerResponse, query: Query, name: string) => void | Promise<void>
}

const READ = ['GET', 'HEAD']

export class Router {
  /** From `draining` on, the service is not ready. Once `closing`, connections end after their current request. */
  phase: 'serving' | 'draining' | 'closing' = 'serving'
  readonly #options: RouterOptions
  readonly #routes: Route[]

  constructor(options: RouterOptions) {
    this.#options = options
    const { guards, backlog, tier } = options
    const route = (path: string, serve: Route['serve'], more: Partial<Route> = {}): Route => {
      return {
        path,
        takesName: path.endsWith('/'),
        serve,
        methods: READ,
        parameters: [],
        guard: guards.ids,
        isStrict: path.startsWith('/v1/'),
        maxWaiting: undefined,
        ...more,
      }
    }
    const methods = [...READ, 'POST']
    // For the routes on which every request goes to the database.
    const maxWaiting = 1024
    this.#routes = [
      route(
        '/v1/ids/',
        this.#onBusiness((call) => serveIds(call, backlog)),
        { methods, parameters: ['user', 'n', 'like'] },
      ),
      route('/api/segment/get/', this.#onBusiness(serveLeafId), { methods, parameters: ['user', 'like'] }),
      route(
        '/v1/segments/',
        this.#onBusiness((call) => serveSegment(call, options)),
        { methods: ['POST'], parameters: ['n', 'min', 'max', 'bulk', 'needed', 'retry', 'mark'], maxWaiting },
      ),
      route(
        '/v1/businesses/',
        this.#onBusiness((call) => serveState(call, options)),
        { maxWaiting },
      ),
      route('/v1/businesses', (response, query) => serveStates(response, query, options), {
        parameters: ['names'],
        maxWaiting,
      }),
      route('/v1/genes', (response) => serveGenes(response, options), { maxWaiting }),
      route('/v1/store', (response) => sendJson(response, { store: tier.id })),
      route('/v1/status', (response) => serveStatus(response, options, backlog), {
        guard: guards.reports,
        maxWaiting: Infinity,
      }),
      route('/metrics', (response) => serveMetrics(response, options, backlog), {
        guard: guards.reports,
        maxWaiting: Infinity,
      }),
      route('/healthz', (response) => sendJson(response, { status: 'alive' }), {
        guard: undefined,
        maxWaiting: Infinity,
      }),
      route('/readyz', (response) => this.#serveReadiness(response), {
        guard: undefined,
        maxWaiting: Infinity,
      }),
    ]
  }

  handle(request: IncomingMessage, response: ServerResponse): void {
    if (this.phase === 'closing') response.shouldKeepAlive = false
    try {
      const pending = this.#route(request, response)
      if (pending) return void this.#finish(response, pending)
    } catch (error) {
      sendError(response, error)
    }
    this.#count(response)
  }

  async #finish(response: ServerResponse, pending: Promise<void>): Promise<void> {
    await this.#options.backlog
      .track(response.req.socket, pending)
      .catch((error: unknown) => sendError(response, error))
    if (response.headersSent) this.#count(response)
  }

  #count({ statusCode }: ServerResponse): void {
    this.#options.monitor.countResponse(statusCode)
  }

  #route(request: IncomingMessage, response: ServerResponse): void | Promise<void> {
    const { guards, backlog } = this.#options
    const url = request.url ?? ''
    const queryAt = url.indexOf('?')
    const path = queryAt < 0 ? url : url.slice(0, queryAt)
    const route = this.#find(path)
    ;(route ? route.guard : guards.ids)?.(request.headers)
    if (!route) throw new HttpRefusal(404, `There is no route ${quoted(path)}.`, 'IDs are at /v1/ids/BIZ.')
    if (!route.methods.includes(request.method ?? '')) {
      response.setHeader('Allow', route.methods.join(', '))
      throw new HttpRefusal(405, `This route takes ${route.methods.join(' or ')}.`)
    }
    backlog.admit(route.maxWaiting)
    const query = readQuery(queryAt < 0 ? '' : url.slice(queryAt + 1), route.parameters, !route.isStrict)
    const name = path.slice(route.path.length)
    if (!route.isStrict || !hasBody(request)) return route.serve(response, query, name)
    return refuseBody(request).then(() => route.serve(response, query, name))
  }

  #find(path: string): Route | undefined {
    for (const route of this.#routes)
      if (route.takesName ? path.startsWith(route.path) : path === route.path) return route
    return undefined
  }

  #onBusiness(serve: (call: Call) => void | Promise<void>): Route['serve'] {
    const { generator, directory } = this.#options
    return (response, query, name) => {
      const known = generator.find(name)
      if (known) return serve({ response, handle: known, query })
      return directory
        .open(unescape(name.replace(/\/$/, '')))
        .then((handle) => serve({ response, handle, query }))
    }
  }

  #serveReadiness(response: ServerResponse): void {
    const { monitor, generator, tier } = this.#options
    if (this.phase !== 'serving') throw new IdgenError('UNREACHABLE', 'The service is stopping.')
    if (!monitor.canServe(generator.handles, tier))
      throw new IdgenError('UNREACHABLE', 'The service cannot hand out IDs now.')
    sendJson(response, { status: 'ready' })
  }
}
