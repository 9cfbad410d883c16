#!/usr/bin/env node
if (require('node:fs').existsSync(`${__dirname}/../dist/cli/main.cjs`)) {
  require('../dist/cli/main.cjs')
} else {
  console.error('idgen is not built yet. Run `npm ci` in its folder.')
  process.exitCode = 2
}
