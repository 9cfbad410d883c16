import type { ServerResponse } from 'node:http'
import type { Deadline } from '../base/deadline.js'
import { IdgenError, isTransient, quoted } from '../base/errors.js'
import { toBusinessName } from '../base/input/business-name.js'
import { MAX_NUMBER, toBigInt, toInteger } from '../base/input/integer.js'
import { withRetries } from '../base/retries.js'
import { MAX_TAKE } from '../engine/claimer.js'
import type { BusinessState, Marks } from '../engine/source.js'
import { STEP_LIMIT, withoutKey } from '../format/definition.js'
import type { ServableSource } from '../sources/built-in-source.js'
import { highestMarks } from '../sources/mark-book.js'
import { MAX_NAMES_A_REQUEST, toWire } from '../sources/wire.js'
import type { Call } from './id-routes.js'
import type { Monitor } from './monitor.js'
import type { Query } from './request.js'
import { JSON_TYPE, send, sendJson } from './respond.js'

export interface Upstream {
  source: ServableSource
  monitor: Monitor
  deadline: Deadline
}

/** A segment comes straight from the source, so the service's own buffers strand nothing for it. */
export async function serveSegment(call: Call, upstream: Upstream): Promise<void> {
  const { response, handle, query } = call
  const { source, monitor } = upstream
  const deadline = deadlineOf(call, upstream)
  const { name } = handle
  const exact = query.n
  if (exact !== undefined && (query.min ?? query.max ?? query.bulk) !== undefined)
    throw new IdgenError('INVALID_INPUT', 'Give n, or else min, max and bulk; not both.')
  const bulk = toInteger(query.bulk ?? 0, 'bulk', 0, 1) === 1
  const sizeOf = (key: 'min' | 'max', fallback: number, limit = bulk ? MAX_TAKE : STEP_LIMIT): number => {
    return toInteger(
      exact ?? query[key] ?? Math.min(fallback, limit),
      exact === undefined ? key : 'n',
      1,
      limit,
    )
  }
  const needed = toInteger(query.needed ?? 0, 'needed', 0, MAX_TAKE)
  const request = {
    min: sizeOf('min', 1),
    max: sizeOf('max', STEP_LIMIT),
    bulk,
    needed,
    marks: readMarks(query),
  }
  const isWorthRetrying =
    toInteger(query.retry ?? 1, 'retry', 0, 1) === 1 ? isTransient : (): boolean => false
  const segment = await withRetries(deadline, isWorthRetrying, async (signal) => {
    if (response.req.socket.destroyed) throw new IdgenError('CLOSED', 'The client has gone.')
    if (exact !== undefined) {
      const { maxStep } = (await source.check(name, { signal })).definition
      toInteger(exact, `For ${name}, n`, 1, maxStep)
    }
    return source.claim(name, { ...request, signal })
  })
  monitor.countSegment(name, segment.count)
  send(response, 200, JSON_TYPE, toWire({ business: name, store: source.id, ...segment }))
}

export async function serveState(call: Call, upstream: Upstream): Promise<void> {
  const { response, handle } = call
  const { source } = upstream
  const deadline = deadlineOf(call, upstream)
  const state = await withRetries(deadline, isTransient, (signal) => source.check(handle.name, { signal }))
  send(response, 200, JSON_TYPE, toWire({ business: handle.name, store: source.id, ...shown(state) }))
}

/** What a client's own checks ask. */
export async function serveStates(
  response: ServerResponse,
  query: Query,
  { source, deadline }: Upstream,
): Promise<void> {
  if (!query.names) throw new IdgenError('INVALID_INPUT', 'No business is named.', 'Give ?names=A,B.')
  const names = query.names.split(',').map(toBusinessName)
  toInteger(names.length, 'The number of names', 1, MAX_NAMES_A_REQUEST)
  const verdicts = await withRetries(deadline, isTransient, (signal) => source.checkAll(names, { signal }))
  const businesses = [...verdicts].map(([business, verdict]) =>
    verdict instanceof IdgenError
      ? { business, error: { code: verdict.code, message: verdict.message } }
      : { business, ...shown(verdict) },
  )
  send(response, 200, JSON_TYPE, toWire({ store: source.id, businesses }))
}

export async function serveGenes(response: ServerResponse, { source, deadline }: Upstream): Promise<void> {
  const businesses = await withRetries(deadline, isTransient, (signal) => source.genes(signal))
  sendJson(response, {
    store: source.id,
    businesses: businesses.map(({ name, format, pastDigits, geneMod }) => ({
      name,
      format,
      pastDigits,
      geneMod,
    })),
  })
}

/** A request that had to wait for its business to open has only the rest of its time. */
function deadlineOf({ dueAtMs }: Call, { deadline }: Upstream): Deadline {
  if (dueAtMs === undefined) return deadline
  return { ...deadline, timeoutMs: Math.max(1, Math.round(dueAtMs - deadline.clock.elapsed())) }
}

/** Only a segment carries the key, as it cannot be rendered without. */
function shown(state: BusinessState): BusinessState {
  return { ...state, definition: withoutKey(state.definition) }
}

function readMarks({ mark = [] }: Query): Marks {
  const marks = mark.map((text) => {
    const [, member, number] = /^(\w+):(.*)$/.exec(text) ?? []
    if (member && number) return new Map([[member, toBigInt(number, 'mark', 0n, MAX_NUMBER)]])
    throw new IdgenError('INVALID_INPUT', `A mark is MEMBER:NUMBER, not ${quoted(text)}.`)
  })
  return highestMarks(marks)
}
