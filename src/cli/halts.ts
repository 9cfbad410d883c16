import { printMessage } from './output.js'

const EXIT_HALTED = 4
/** With a business for each tenant, thousands may stay halted, all for the same reason. */
const MAX_EXPLAINED = 10

/** Says what each business that a command has left halted needs, and gives the command's exit code. */
export function reportHalts(problems: string[]): number {
  for (const problem of problems.slice(0, MAX_EXPLAINED)) printMessage(problem)
  if (problems.length > MAX_EXPLAINED)
    printMessage(
      `${problems.length - MAX_EXPLAINED} more stay halted. One file serves them all: \`idgen resume --ids ids.txt\`.`,
    )
  return problems.length > 0 ? EXIT_HALTED : 0
}
