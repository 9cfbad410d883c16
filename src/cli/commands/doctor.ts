import { doctor, type DoctorOptions } from '../../admin/doctor/doctor.js'
import type { Finding } from '../../admin/doctor/finding.js'
import type { Context } from '../context.js'
import { evidenceLines, withEvidence } from '../evidence.js'
import { chooseStateFolder } from '../state-folder.js'
import { colour, wrapped } from '../text.js'

const MARKS = { ok: colour.green('ok  '), warn: colour.yellow('WARN'), fail: colour.red('FAIL') }
const INDENT = ' '.repeat(20)

export async function runDoctor(context: Context, flags: DoctorOptions): Promise<number> {
  const stateDir = chooseStateFolder(context.environment)
  const result = await withEvidence(flags, (options) => doctor({ ...options, ...context.store(), stateDir }))
  await context.report(result, () => [...evidenceLines(result), ...toLines(result.findings)])
  return result.ok ? 0 : 1
}

function toLines(findings: Finding[]): string[] {
  const lines: string[] = []
  let heading: string | undefined
  for (const { database, check, status, detail, risk, fix } of findings) {
    // A node's one finding names the node, and stands under its cluster's heading.
    if (database !== heading && check !== 'node') {
      heading = database
      lines.push(colour.bold(heading))
    }
    const [first = '', ...rest] = wrapped(detail, INDENT)
    lines.push(`  ${MARKS[status]}  ${check.padEnd(12)}${first.trimStart()}`, ...rest)
    if (risk) lines.push(...wrapped(`Risk: ${risk}`, INDENT), ...wrapped(`Fix: ${fix}`, INDENT))
  }
  return lines
}
