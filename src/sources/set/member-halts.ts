import { IdgenError } from '../../base/errors.js'
import { ByName } from '../../base/input/business-name.js'
import type { Terms } from '../../engine/source.js'
import type { DatabaseSource } from '../database/database-source.js'

/** Notes a member's answer about a business. Gives it back, or the halt that has overtaken it. */
type Hear = <T extends Terms>(business: string, news: T | IdgenError) => T | IdgenError

/** The members of a set on which each business is halted, as far as this process has heard. */
export class MemberHalts {
  readonly #halts = new ByName<Map<string, { error: IdgenError; order: number }>>()
  #heard = 0

  membersOf(business: string): string[] {
    return [...(this.#halts.get(business)?.keys() ?? [])]
  }

  /** Call it before asking. Answers can overtake each other, so only a question put after a halt can end it. */
  listenTo(source: DatabaseSource): Hear {
    const heardBefore = this.#heard
    return (business, news) => {
      const member = source.storeRow?.member ?? ''
      if (news instanceof IdgenError) {
        if (news.code === 'HALTED')
          this.#halts.ensure(business, () => new Map()).set(member, { error: news, order: ++this.#heard })
        return news
      }
      const halts = this.#halts.get(business)
      const halt = halts?.get(member)
      if (halt && halt.order > heardBefore) return halt.error
      halts?.delete(member)
      return news
    }
  }
}
