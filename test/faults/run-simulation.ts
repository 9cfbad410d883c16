// npm run simulate -- [SEEDS] [FIRST_SEED]
import { simulate } from './simulation.js'

const [seeds = 10_000, first = 1] = process.argv.slice(2).map(Number)
let issued = 0
for (let seed = first; seed < first + seeds; seed++) issued += await simulate(seed)
console.log(`${seeds} seeds passed, with ${issued} IDs and no repeat.`)
