// As on Windows, any signal that a process sends to its child ends the child at once.
const { ChildProcess } = require('node:child_process')

ChildProcess.prototype.kill = function () {
  return process.kill(this.pid, 'SIGKILL')
}
