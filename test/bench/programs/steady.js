// Asks for 100,000 IDs a second, and prints how long the calls took after the warm-up.
import { setTimeout as sleep } from 'node:timers/promises'
import { connect } from 'idgen-kit'

const [PER_MS, WARM_UP_MS, MEASURED_MS] = [100, 4000, 25_000]
const idgen = await connect({ url: process.argv[2] })
const handle = await idgen.business(process.argv[3])
const micros = new Float32Array(PER_MS * MEASURED_MS)
const startMs = performance.now()
let waits = 0
for (let call = -PER_MS * WARM_UP_MS; call < micros.length; call++) {
  while (call / PER_MS + WARM_UP_MS > performance.now() - startMs) await sleep(1)
  const before = performance.now()
  let id = handle.tryNext(call & 0xffff)
  if (id === undefined && call >= 0) waits++
  id ??= await handle.next(call & 0xffff)
  globalThis.sum ^= id.charCodeAt(13)
  if (call >= 0) micros[call] = (performance.now() - before) * 1000
}
micros.sort()
const at = (share) => micros[Math.floor((micros.length - 1) * share)]
console.log(JSON.stringify({ waits, p50: at(0.5), p999: at(0.999), max: at(1) }))
await idgen.close()
