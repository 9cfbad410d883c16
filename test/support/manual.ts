// Runs a page of the manual as its reader would, and compares what each command prints with what the page shows.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { BIN, ROOT } from './processes.js'
import { sh } from './shell.js'
import { tempFolder } from './unit-fixtures.js'

const END = 'END OF COMMAND, EXIT'

/** What differs from day to day, or from run to run, on any page. */
const VARYING = [
  [/\d{4}-\d\d-\d\dT[\d:]+\\\.\d+Z/g, '\\S+Z'],
  [/20\d\d-\d\d-\d\d/g, '[\\d-]{10}'],
  [/20270102/g, '\\d{8}'],
  [/2027/g, '\\d{4}'],
]

/** The page says to leave the service running in another terminal. It is stopped before the next one, and at the end. */
const SHELL_FUNCTIONS = `
  stop_service() { if [ -n "$SERVICE" ]; then kill $SERVICE; wait $SERVICE; fi; }
  trap stop_service EXIT
  in_background() {
    stop_service
    : > serve.log
    "$@" >> serve.log 2>&1 &
    SERVICE=$!
    until grep -q listening serve.log; do kill -0 $SERVICE || break; sleep 0.05; done
    cat serve.log
  }`

/** A project in which idgen is installed. Its command is in `bin`. */
export function newProject() {
  const cwd = tempFolder()
  for (const folder of ['node_modules', 'bin']) mkdirSync(join(cwd, folder))
  symlinkSync(ROOT, join(cwd, 'node_modules/idgen-kit'))
  symlinkSync(BIN, join(cwd, 'bin/idgen'))
  return cwd
}

/**
 * `real` gives the test's own value for each address in the commands. `varies` lists the texts that the page shows
 * only as an example. `section` limits the run to what lies between two headings.
 */
export async function followPage(page, { cwd = newProject(), env, real = {}, varies = [], section } = {}) {
  let text = readFileSync(join(ROOT, page), 'utf8')
  if (section) text = text.slice(...section.map((heading) => text.indexOf(`\n${heading}\n`)))
  const steps = stepsOf(text)
  expect(steps.length, page).toBeGreaterThan(0)
  const script = steps.map(({ command }) => {
    const typed = Object.entries(real).reduce((line, [shown, ours]) => line.replaceAll(shown, ours), command)
    const prefix = typed.startsWith('idgen serve') ? 'in_background ' : ''
    return `${prefix}${typed}\nprintf '\\n${END} %s\\n' $?`
  })
  const { stdout } = await sh(['set +e', 'exec 2>&1', SHELL_FUNCTIONS, ...script].join('\n'), cwd, {
    PATH: `${join(cwd, 'bin')}:${process.env.PATH}`,
    ...env,
  })
  const parts = stdout.split(new RegExp(`${END} (\\d+)`))
  for (const [index, { command, shown }] of steps.entries()) {
    const [printed, exitCode] = parts.slice(2 * index)
    const about = `${page}: ${command}\n${printed}`
    expect(exitCode === '0', about).toBe(!shown.startsWith('error:'))
    if (shown) expect(oneLine(printed), about).toMatch(patternOf(shown, varies))
  }
  return cwd
}

function stepsOf(text) {
  return [...text.matchAll(/^```(\w+)(?: file=(\S+))?\n(.*?)^```/gms)].flatMap(([, language, file, body]) => {
    if (file) return { command: `cat > ${file} <<'END_OF_FILE'\n${body}END_OF_FILE`, shown: '' }
    if (language !== 'console') return []
    const entries = body.split(/^\$ /m).slice(1)
    return entries.map((entry) => {
      const [command, ...lines] = entry.split('\n')
      return { command, shown: oneLine(lines.join('\n')) }
    })
  })
}

const oneLine = (text) => text.replace(/\s+/g, ' ').trim()

function patternOf(shown, varies) {
  let pattern = shown.replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replace(/ ?\\\.\\\.\\\. ?/g, '.*')
  pattern = pattern.replace(/(mysql|http):\/\/\S+/g, '$1://\\S+')
  for (const text of varies) pattern = pattern.replaceAll(text, '\\S+')
  for (const [example, any] of VARYING) pattern = pattern.replace(example, any)
  return new RegExp(`^${pattern}$`)
}
