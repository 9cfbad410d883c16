import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { BIN, start } from '../support/processes.js'
import { query, tempFolder } from '../support/unit-fixtures.js'

/** A file whose name needs quotes in a shell. */
export function fileOf(content) {
  const path = join(tempFolder(), "last night's.txt")
  writeFileSync(path, Array.isArray(content) ? content.join('\n') : content)
  return path
}

export async function makeTable(url, type, values, table = 't') {
  await query(url, `CREATE TABLE ${table} (id ${type})`)
  if (values.length > 0) await insert(url, values, table)
}

export function insert(url, values, table = 't') {
  const rows = values.map((value) => (value === null ? '(NULL)' : `('${value}')`))
  return query(url, `INSERT INTO ${table} (id) VALUES ${rows.join(', ')}`)
}

/** Pastes the one command that a message gives into a shell, where it must succeed. */
export async function paste(message, url, input) {
  const commands = [...message.matchAll(/`(idgen [^`]*)`/g)].map(([, command]) => command)
  expect(commands, message).toHaveLength(1)
  const script = `idgen() { "${process.execPath}" "${BIN}" "$@"; }\n${commands[0]}`
  const env = { IDGEN_DATABASE_URL: [url].flat().join(' ') }
  const result = await start('sh', ['-c', script], { env, input, cwd: tempFolder() }).done
  expect(result.code, `${commands[0]}\n${result.stderr}`).toBe(0)
  return result
}
