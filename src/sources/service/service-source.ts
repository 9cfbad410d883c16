import http from 'node:http'
import https from 'node:https'
import { text } from 'node:stream/consumers'
import { inBatches } from '../../base/batches.js'
import type { Clock } from '../../base/clock.js'
import { IdgenError, isErrorCode, messageOf } from '../../base/errors.js'
import { toAccessToken } from '../../base/input/access-token.js'
import { ByName } from '../../base/input/business-name.js'
import { MAX_TAKE } from '../../engine/claimer.js'
import type { BusinessState, CheckAllRequest, ClaimRequest, Segment, Verdicts } from '../../engine/source.js'
import type { Readable } from '../../format/definition.js'
import type { BuiltInSource } from '../built-in-source.js'
import { Failover, refuseMisconfigured } from '../failover.js'
import type { MarkBook } from '../mark-book.js'
import { fromWire, MAX_NAMES_A_REQUEST } from '../wire.js'

interface Instance {
  label: string
}

export interface ServiceSourceOptions {
  addresses: Instance[]
  token: string | undefined
  clock: Clock
  marks: MarkBook
  attemptMs: number
}

/** Claims from instances of `idgen serve`, which must all stand on one store. */
export class ServiceSource implements BuiltInSource {
  readonly label: string
  id: string | undefined
  readonly #marks: MarkBook
  readonly #headers: Record<string, string>
  readonly #failover: Failover<Instance>
  readonly #requests = new Set<http.ClientRequest>()

  constructor(options: ServiceSourceOptions) {
    const token = toAccessToken(options.token)
    this.label = options.addresses.map((address) => address.label).join(' and ')
    this.#marks = options.marks
    this.#headers = token ? { authorization: `Bearer ${token}` } : {}
    this.#failover = new Failover({ ...options, targets: options.addresses })
  }

  async open(): Promise<void> {
    refuseMisconfigured(
      await this.#failover.all((instance, signal) => this.#call(instance, 'GET', 'store', signal)),
    )
  }

  async claim(business: string, { min, max, bulk, needed = 0, signal }: ClaimRequest): Promise<Segment> {
    const size = `min=${min}&max=${max}&bulk=${Number(Boolean(bulk) && max <= MAX_TAKE)}&needed=${needed}`
    // We retry ourselves, and would stop waiting before a service that did so too had told us why it failed.
    const route = `segments/${business}?${size}&retry=0${this.#markParams(business)}`
    const segment = await this.#failover.first(business, signal, (instance, attempt) => {
      return this.#call<Segment>(instance, 'POST', route, attempt)
    })
    if (segment.member) this.#marks.record(business, segment)
    return segment
  }

  check(business: string, { signal }: { signal: AbortSignal }): Promise<BusinessState> {
    return this.#failover.first('', signal, (instance, attempt) => {
      return this.#call<BusinessState>(instance, 'GET', `businesses/${business}`, attempt)
    })
  }

  async checkAll(businesses: string[], { signal }: CheckAllRequest): Promise<Verdicts> {
    const verdicts: Verdicts = new ByName()
    for (const names of inBatches(businesses, MAX_NAMES_A_REQUEST)) {
      const route = `businesses?names=${names.join()}`
      const answer = await this.#failover.first('', signal, (instance, attempt) => {
        return this.#call<{ businesses: Answer<BusinessState & { business: string }>[] }>(
          instance,
          'GET',
          route,
          attempt,
        )
      })
      const states = new ByName(answer.businesses.map((state) => [state.business, state]))
      for (const name of names) {
        const state = states.get(name)
        if (state) verdicts.set(name, errorIn(state) ?? state)
      }
    }
    return verdicts
  }

  async genes(signal: AbortSignal): Promise<Readable[]> {
    const call = (instance: Instance, attempt: AbortSignal): Promise<{ businesses: Readable[] }> =>
      this.#call(instance, 'GET', 'genes', attempt)
    return (await this.#failover.first('', signal, call)).businesses
  }

  close(): void {
    for (const request of this.#requests) request.destroy()
  }

  /** Our marks outlive a restart of the service, so they go along for its rewind guard. */
  #markParams(business: string): string {
    return [...this.#marks.of(business)].map(([member, mark]) => `&mark=${member}:${mark}`).join('')
  }

  async #call<T extends object>(
    { label }: Instance,
    method: string,
    route: string,
    signal: AbortSignal,
  ): Promise<T> {
    const { status, body } = await this.#fetch(`${label}/v1/${route}`, method, signal).catch(
      (error: unknown) => {
        const reason = `Cannot reach ${label}: ${messageOf(error) || (error as { code?: string }).code}.`
        throw new IdgenError('UNREACHABLE', reason, 'Check that the service is running.', { cause: error })
      },
    )
    const answer = readAnswer<T>(body)
    const refusal = answer && errorIn(answer)
    if (refusal) throw refusal
    if (status !== 200 || !answer?.store) {
      const problem = `${label} answered with status ${status}, and not as an idgen service does.`
      throw new IdgenError(status >= 500 || status === 429 ? 'UNREACHABLE' : 'INVALID_SETTINGS', problem)
    }
    if (answer.store === (this.id ??= answer.store)) return answer
    throw new IdgenError(
      'WRONG_STORE',
      `${label} serves another store than the one this client has used, so their numbers would overlap.`,
      'Point every instance at the same database or set.',
    )
  }

  #fetch(url: string, method: string, signal: AbortSignal): Promise<{ status: number; body: string }> {
    return new Promise((resolve, reject) => {
      const client = url.startsWith('https:') ? https : http
      const request = client.request(url, { method, signal, headers: this.#headers }, (response) => {
        text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), reject)
      })
      this.#requests.add(request)
      request.on('socket', (socket) => socket.unref())
      request.on('close', () => this.#requests.delete(request))
      request.on('error', reject).end()
    })
  }
}

type Answer<T> = T & { store?: string; error?: { code?: string; message?: string } }

function errorIn({ error }: Answer<object>): IdgenError | undefined {
  if (!isErrorCode(error?.code)) return undefined
  return new IdgenError(error.code === 'CLOSED' ? 'UNREACHABLE' : error.code, `${error.message}`)
}

function readAnswer<T extends object>(body: string): Answer<T> | undefined {
  try {
    return fromWire<Answer<T>>(body)
  } catch {
    return undefined
  }
}
