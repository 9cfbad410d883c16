import { expect } from 'vitest'
import { sql } from './db-server.js'
import { range } from './fixtures.js'
import { program, ROOT, start } from './processes.js'

export const CONSECUTIVE = { N: { numeric: true, consecutive: true } }

/**
 * Runs eight processes that number invoices in their transactions, by turns on each of `urls`. Two more are killed while
 * they have one open. It gives what the eight printed.
 */
export async function writeInvoices(urls, transactions) {
  await sql(urls[0], 'CREATE TABLE invoice (id SERIAL, number BIGINT)')
  const launch = (index, count) => {
    const client = ['kysely', 'mysql2', 'drizzle'][Math.floor(index / 3) % 3]
    const job = JSON.stringify({ url: urls[index % urls.length], client, transactions: count })
    return start(process.execPath, [program('invoice-worker.js'), job], { cwd: ROOT })
  }
  const victims = [0, 4].map((index) => launch(index, 1e9))
  for (const victim of victims)
    victim.child.stdout.on('data', () => victim.stdout.length > 30 && victim.child.kill('SIGKILL'))
  const results = await Promise.all(range(0, 7).map((index) => launch(Number(index), transactions).done))
  await Promise.all(victims.map(({ done }) => done))
  expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(range(0, 7).map(() => [0, '']))
  return results.flatMap(({ lines }) => lines)
}

export async function invoiceNumbers(url) {
  return (await sql(url, 'SELECT number FROM invoice ORDER BY number')).map(({ number }) => number)
}
