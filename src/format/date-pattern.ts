// The pattern of a `{date}`: the year, the month and the day in any order, with `-`, `/` or `.` between them or not.

export const DEFAULT_DATE_PATTERN = 'yyyyMMdd'

export interface DatePattern {
  /** In its standard spelling, such as `MM/yyyy`. */
  text: string
  /** 4 or 2, or 0 if it has no year. */
  yearDigits: number
  hasMonth: boolean
  hasDay: boolean
}

const FIELD = /yyyy|yy|MM|dd/g
const FIELDS_AND_SEPARATORS = /^(yyyy|yy|MM|dd)([-/.]?(yyyy|yy|MM|dd)){0,2}$/
/** Where each field lies in a day that is written as `2027-01-02`. */
const PLACE_IN_DAY: Record<string, number> = { yyyy: 0, yy: 2, MM: 5, dd: 8 }

/** Undefined unless the text is a pattern, in any letter case, that has no field twice. */
export function toDatePattern(given: string): DatePattern | undefined {
  const text = given.toLowerCase().replaceAll('m', 'M')
  if (!FIELDS_AND_SEPARATORS.test(text)) return undefined
  const fields: string[] = text.match(FIELD) ?? []
  if (new Set(fields.map((field) => field[0])).size < fields.length) return undefined
  const yearDigits = fields.find((field) => field.startsWith('y'))?.length ?? 0
  return { text, yearDigits, hasMonth: fields.includes('MM'), hasDay: fields.includes('dd') }
}

/** `day` is written as `2027-01-02`. */
export function renderDate({ text }: DatePattern, day: string): string {
  return text.replace(FIELD, (field) => {
    const start = PLACE_IN_DAY[field] as number
    return day.slice(start, start + field.length)
  })
}

/**
 * Undoes `renderDate`, as far as the pattern allows: `2027-01-02`, `2027-01` or `2027`. A field that is missing before
 * another is a hyphen, as in `--01-02`. Undefined if there is no such date.
 */
export function readDate(pattern: DatePattern, rendered: string): string | undefined {
  const valueOf = (field: string): string | undefined => {
    const start = pattern.text.indexOf(field)
    return start === -1 ? undefined : rendered.slice(start, start + field.length)
  }
  const year = pattern.yearDigits === 2 ? `20${valueOf('yy')}` : valueOf('yyyy')
  const month = valueOf('MM')
  const day = valueOf('dd')
  // A leap year and a long month stand in for what is missing, as every day exists in those.
  const whole = [year ?? '2000', month ?? '01', day ?? '01'].join('-')
  // Date turns 30 February into a day in March, so a date is real only if it comes back unchanged.
  const roundTrip: string | null = new Date(whole).toJSON()
  if (!roundTrip?.startsWith(whole)) return undefined
  return [year ?? '-', month ?? '-', day ?? '-'].join('-').replace(/-+$/, '')
}
