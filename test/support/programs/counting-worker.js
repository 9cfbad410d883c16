// Takes so many IDs of N through several callers at once, and prints them.
import { connect } from 'idgen-kit'

const { count, ...options } = JSON.parse(process.argv[2])
const idgen = await connect({ ...options, timeoutMs: 30_000 })
const handle = await idgen.business('N')
const ids = []
let left = count
const call = async (batch) => {
  while (left > 0) {
    const wanted = Math.min(left, batch)
    left -= wanted
    ids.push(...(wanted === 1 ? [await handle.next()] : await handle.take(wanted)))
  }
}
await Promise.all([1, 1, 1, 3, 7].map(call))
// It ends as a crash would, with no `close`.
process.stdout.write(`${ids.join('\n')}\n`, () => process.kill(process.pid, 'SIGKILL'))
