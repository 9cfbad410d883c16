#!/usr/bin/env node
const { existsSync } = require('node:fs')

const bundle = `${__dirname}/../dist/cli/main.cjs`
if (existsSync(bundle)) {
  require(bundle)
} else {
  console.error('idgen is not built yet. Run `npm ci` in its folder.')
  process.exitCode = 2
}
