// The thread of ../watchdog.ts. A message names the test that has begun, or is null when that has ended.
import { writeSync } from 'node:fs'
import { parentPort } from 'node:worker_threads'

let timer
parentPort.on('message', (test) => {
  clearTimeout(timer)
  if (!test) return
  timer = setTimeout(() => {
    // `console` would go through the thread that is stuck.
    writeSync(2, `STUCK for ${test.limitMs} ms: ${test.name}\n`)
    process.kill(process.pid, 'SIGKILL')
  }, test.limitMs)
})
