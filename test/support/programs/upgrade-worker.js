// Prints IDs from the library at the given path until it is told to stop. Any failed call ends it.
import { setTimeout as sleep } from 'node:timers/promises'

const [path, url] = process.argv.slice(2)
const { connect } = await import(path)
const onEvent = (event) => {
  if (event.type === 'jump' || event.type === 'drop') console.error(`${event.type} of ${event.count}`)
}
const idgen = await connect({ url, checkEveryMs: 100, onEvent })
let running = true
process.on('SIGTERM', () => (running = false))
const handle = await idgen.business('N')
for (; running; await sleep(15)) console.log((await handle.take(7)).join('\n'))
await idgen.close()
