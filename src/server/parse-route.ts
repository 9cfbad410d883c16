import type { ServerResponse } from 'node:http'
import { unescape } from 'node:querystring'
import { type Deadline, until } from '../base/deadline.js'
import { ByName, toBusinessName, unknownBusiness } from '../base/input/business-name.js'
import { readOptions } from '../base/input/options.js'
import { SharedRead } from '../base/shared-read.js'
import { PARSER_OPTIONS } from '../config/options/declared.js'
import type { StoreOptions } from '../config/options/store.js'
import type { Definition } from '../format/definition.js'
import { IdParser } from '../format/id-parser.js'
import type { Query } from './request.js'
import { sendJson } from './respond.js'

interface Registered {
  byName: ByName<Definition>
  /** For the IDs of any of them. It is made only if it is needed, as that takes a while for thousands. */
  parser?: IdParser
}

const READ_GAP_MS = 100

/**
 * `/v1/parse/ID`. A list of businesses that is older than an ID may misread it, so each request waits for a fresh one.
 * Requests share those, and there are at most ten a second.
 */
export class ParseRoute {
  readonly #deadline: Deadline
  readonly #registered: SharedRead<Registered>

  constructor(store: StoreOptions, deadline: Deadline) {
    this.#deadline = deadline
    this.#registered = new SharedRead(deadline.clock, async () => {
      const { readRegistered } = await import('../admin/create-parser.js')
      const definitions = await readRegistered(store, undefined)
      return { byName: new ByName(definitions.map((definition) => [definition.name, definition])) }
    })
  }

  async serve(response: ServerResponse, query: Query, encodedId: string): Promise<void> {
    const id = unescape(encodedId)
    const { shards } = readOptions(PARSER_OPTIONS, { shards: query.shards })
    const named = query.business === undefined ? undefined : toBusinessName(query.business)
    const dueAtMs = this.#deadline.clock.elapsed() + this.#deadline.timeoutMs
    const registered = await until(this.#deadline, dueAtMs, this.#registered.get({ gapMs: READ_GAP_MS }))
    const name = named ?? businessOf(id, registered)
    const definition = registered.byName.get(name)
    if (!definition) throw unknownBusiness(name)
    sendJson(response, new IdParser([definition], shards).parse(id))
  }
}

function businessOf(id: string, registered: Registered): string {
  registered.parser ??= new IdParser([...registered.byName.values()])
  return registered.parser.parse(id).business
}
