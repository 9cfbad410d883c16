import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { RELEASE } from '../../src/base/release.js'
import { ROOT } from '../support/processes.js'

test('the release is the version of the package', () => {
  expect(RELEASE).toBe(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version)
})
