/** What surrounds each ID in bulk output. No ID or name has a character that JSON would escape. */
export interface Frame {
  before: string
  after: string
  /** Stands in place of `after` behind the very last ID. */
  end: string
}

export const LINE: Frame = { before: '', after: '\n', end: '\n' }
export const JSON_ITEM: Frame = { before: '"', after: '",', end: '"]}\n' }

export function jsonStart(business: string): string {
  return `{"business":"${business}","ids":[`
}
