// npm run chaos -- [--on set|galera] [--ids N] [--faults N] [--seconds LIMIT] [--seed S]
import { parseArgs } from 'node:util'
import { findServer } from '../support/db-server.js'
import { canStartGalera } from '../support/galera.js'
import { GaleraStage } from './chaos-galera.js'
import { SetStage } from './chaos-set.js'
import { runChaos } from './chaos.js'

const STAGES = { set: SetStage, galera: GaleraStage }

const options = Object.fromEntries(
  ['on', 'ids', 'faults', 'seconds', 'seed'].map((name) => [name, { type: 'string' }]),
)
const { on, seed = Date.now() % 1e6, ...given } = parseArgs({ options }).values
const names = on ? [String(on)] : Object.keys(STAGES)
if (!names.every((name) => Object.hasOwn(STAGES, name))) refuse('--on takes set or galera.')
if (!findServer()) process.exit(1)
if (names.includes('galera') && !canStartGalera())
  refuse('The Galera run needs MariaDB, galera-4 and rsync. To do without it, add --on set.')

for (const name of names) {
  const goals = { ...STAGES[name].goals, seed: Number(seed) }
  for (const [goal, value] of Object.entries(given)) goals[goal] = Number(value)
  console.log(`On ${name}, seed ${goals.seed}`)
  const result = await runChaos(STAGES[name], { ...goals, log: console.log })
  console.log(result)
  const passed =
    result.repeats.length + result.problems.length === 0 &&
    result.ids >= goals.ids &&
    result.faults >= goals.faults
  console.log(passed ? 'Passed.' : 'FAILED.')
  if (!passed) process.exitCode = 1
}

function refuse(reason) {
  console.error(reason)
  process.exit(1)
}
