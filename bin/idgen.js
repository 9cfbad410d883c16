#!/usr/bin/env node
import('../dist/cli/main.js').catch((error) => {
  if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error
  console.error('idgen is not built yet. Run `npm ci` in its folder.')
  process.exitCode = 2
})
