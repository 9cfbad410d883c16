// Under an emulator, `init` takes MySQL three seconds, which is longer than most tests do. So there `init` makes one
// store with no business, and `makeStore` copies its tables. The tests of `init` itself still run the migrations.
import { randomBytes } from 'node:crypto'
import { init } from '../../src/index.js'
import { databaseOf, newDatabaseUrl, sql } from './db-server.js'
import * as staged from './staged.js'

/** Gives its URL. */
export async function makeBlankStore(serverUrl) {
  const url = newDatabaseUrl(serverUrl)
  await init({ url })
  return url
}

/** Makes `url` a new store of its own, if it is on the blank store's server and its database does not exist yet. */
export async function copyBlankStore(blankUrl, url) {
  if (new URL('/', url).href !== new URL('/', blankUrl).href) return
  const name = databaseOf(url)
  if ((await sql(blankUrl, 'SHOW DATABASES LIKE ?', [name])).length > 0) return
  const statements = [`CREATE DATABASE ${name}`]
  for (const row of await sql(blankUrl, 'SHOW TABLES')) {
    const [table] = Object.values(row) as string[]
    statements.push(`CREATE TABLE ${name}.${table} LIKE ${table}`)
    statements.push(`INSERT INTO ${name}.${table} SELECT * FROM ${table}`)
  }
  const storeId = randomBytes(16).toString('hex')
  statements.push(`USE ${name}`, staged.storeIdChangedTo(storeId), staged.firstMigratedAt(new Date()))
  await sql(blankUrl, statements.join('; '))
}
