import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tempFolder } from './support/unit-fixtures.js'
import { ROOT } from './support/processes.js'

const OUTSIDE = [
  'mysql2',
  'fs',
  'node:fs',
  '../admin/list.js',
  '../sql/pool.js',
  '../sources/failover.js',
  '../connect.js',
]
const FORBIDDEN = {
  base: [...OUTSIDE, '../format/format.js'],
  format: [...OUTSIDE, '../engine/run.js'],
  engine: [...OUTSIDE, '../config/address.js'],
  config: [...OUTSIDE.filter((target) => target !== 'node:fs'), '../row/row.js', '../cli/text.js'],
  capacity: [...OUTSIDE, '../config/address.js'],
  row: [...OUTSIDE, '../engine/run.js'],
  sql: ['../engine/run.js', '../sources/failover.js', '../admin/list.js'],
  sources: ['mysql2', 'kysely', '../admin/list.js', '../index.js'],
  admin: ['mysql2/promise', '../cli/text.js'],
  server: ['../sql/pool.js', '../cli/text.js'],
}

test('the linter refuses each import that runs the wrong way', () => {
  const cwd = tempFolder()
  copyFileSync(join(ROOT, '.oxlintrc.json'), join(cwd, '.oxlintrc.json'))
  const expected = Object.entries(FORBIDDEN).flatMap(([folder, targets]) => {
    mkdirSync(join(cwd, 'src', folder), { recursive: true })
    return targets.flatMap((target, index) =>
      [`export { x } from '${target}'`, `export const x = import('${target}')`].map((text, kind) => {
        const path = `src/${folder}/${index}-${kind}.ts`
        writeFileSync(join(cwd, path), text)
        return path
      }),
    )
  })
  const { stdout } = spawnSync(join(ROOT, 'node_modules/.bin/oxlint'), ['-f', 'json', 'src'], {
    cwd,
    encoding: 'utf8',
  })
  const refused = JSON.parse(stdout).diagnostics.filter(({ code }) => code.includes('no-restricted-imports'))
  expect(refused.map(({ filename }) => filename).sort()).toEqual(expected.sort())
})
