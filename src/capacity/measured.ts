import { DAY_SECONDS } from './plan.js'

/** What a business's row remembers of its claims. Times are Unix seconds, 0 before the first claim. */
export interface History {
  claimed: bigint
  olderAt: number
  olderClaimed: bigint
  newerAt: number
  newerClaimed: bigint
  readAt: number
}

export interface MeasuredBurn {
  perDay: number
  windowDays: number
}

/** Less than a day would mistake a busy hour, or a night, for the rate. */
const MIN_WINDOW_SECONDS = DAY_SECONDS

/** Burn since the older checkpoint, or since the newer one if that is faster. Null with too little history. */
export function measureBurn(members: History[]): MeasuredBurn | null {
  const rates = members.filter((history) => history.olderAt > 0).map(measureMember)
  if (rates.length === 0 || !rates.every((rate) => rate !== undefined)) return null
  return {
    perDay: rates.reduce((sum, rate) => sum + rate.perDay, 0),
    windowDays: Math.min(...rates.map((rate) => rate.windowDays)),
  }
}

function measureMember(history: History): MeasuredBurn | undefined {
  const since = (at: number, claimed: bigint): MeasuredBurn | undefined => {
    if (history.readAt - at < MIN_WINDOW_SECONDS) return undefined
    const windowDays = (history.readAt - at) / DAY_SECONDS
    return { perDay: Number(history.claimed - claimed) / windowDays, windowDays }
  }
  const older = since(history.olderAt, history.olderClaimed)
  const newer = since(history.newerAt, history.newerClaimed)
  return older && newer && newer.perDay > older.perDay ? newer : older
}
