// Runs the command in its arguments, such as `vitest run`, with MySQL 8.4 wherever the tests would use MariaDB.
import { spawnSync } from 'node:child_process'
import { installMysql, needsEmulator } from './install-mysql.js'
import { skipOrFail } from './tools.js'

const SLOWNESS_WHEN_EMULATED = '10'

/** The variables that lead the tests to MySQL, or undefined if there is none. */
function settingsForMysql() {
  const { IDGEN_TEST_MYSQLD, IDGEN_TEST_MYSQL8_URL } = process.env
  if (IDGEN_TEST_MYSQL8_URL) return { IDGEN_TEST_MYSQL_URL: IDGEN_TEST_MYSQL8_URL }
  if (IDGEN_TEST_MYSQLD) return {}
  try {
    const slowness = process.env.IDGEN_TEST_SLOWNESS ?? (needsEmulator ? SLOWNESS_WHEN_EMULATED : '1')
    return { IDGEN_TEST_MYSQLD: installMysql(), IDGEN_TEST_SLOWNESS: slowness }
  } catch (error) {
    skipOrFail('the tests on MySQL 8.4', `it cannot be installed: ${error.message}`)
    return undefined
  }
}

const settings = settingsForMysql()
if (settings) {
  const [command, ...args] = process.argv.slice(2)
  const env = { ...process.env, IDGEN_TEST_MYSQL_URL: undefined, ...settings, IDGEN_TEST_ON_MYSQL: 'true' }
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', env })
  if (error) throw error
  process.exitCode = status ?? 1
}
