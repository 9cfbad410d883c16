// Sets a process's wall clock ahead by the milliseconds in the file CLOCK_FILE. The file is read at each look at the
// clock, so a process that is stopped meanwhile wakes to a later time, as on a frozen machine.
const { readFileSync } = require('node:fs')
const { now } = Date
Date.now = () => now() + Number(readFileSync(process.env.CLOCK_FILE, 'utf8'))
