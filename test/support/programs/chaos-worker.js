// Prints IDs from the library at a steady rate until it is killed, whatever goes wrong.
import { writeSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { connect } from 'idgen-kit'

const { batch, ...options } = JSON.parse(process.argv[2])
const idgen = await connect(options)
let running = true
process.on('SIGTERM', () => (running = false))
while (running) {
  try {
    const ids = await (await idgen.business('N')).take(1 + Math.floor(Math.random() * batch))
    await new Promise((resolve) => process.stdout.write(`${ids.join('\n')}\n`, resolve))
  } catch (error) {
    if (!['UNREACHABLE', 'BUSY'].includes(error.code))
      writeSync(2, `unexpected ${error.code}: ${error.message}\n`)
  }
  await sleep(20)
}
await idgen.close()
