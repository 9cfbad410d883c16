// Prints how many consecutive numbers a second one process gets, in one of several ways.
import { connect } from 'idgen-kit'
import mysql from 'mysql2/promise'

const { url, business, way, callers } = JSON.parse(process.argv[2])
const idgen = await connect({ url })
const handle = await idgen.business(business)
const pool = way === 'idgen' ? undefined : mysql.createPool({ uri: url, connectionLimit: callers })

const connections =
  way === 'nextval' ? await Promise.all(Array.from({ length: callers }, () => pool.getConnection())) : []

async function inTransaction(takeNumber) {
  const connection = await pool.getConnection()
  await connection.beginTransaction()
  await connection.query('INSERT INTO invoice (number) VALUES (?)', [await takeNumber(connection)])
  await connection.commit()
  connection.release()
}

async function byHand(connection) {
  const [[{ value }]] = await connection.query('SELECT value FROM counter WHERE id = 1 FOR UPDATE')
  await connection.query('UPDATE counter SET value = ? WHERE id = 1', [value + 1])
  return value + 1
}

const call = {
  idgen: () => handle.next(),
  nextval: (caller) => connections[caller].query('SELECT NEXTVAL(uncached)'),
  'idgen in a transaction': () => inTransaction((transaction) => handle.next(undefined, { transaction })),
  'by hand in a transaction': () => inTransaction(byHand),
}[way]

async function rateFor(durationMs) {
  const startMs = performance.now()
  let count = 0
  const loop = async (_, caller) => {
    for (; performance.now() - startMs < durationMs; count++) await call(caller)
  }
  await Promise.all(Array.from({ length: callers }, loop))
  return (count * 1000) / (performance.now() - startMs)
}

await rateFor(1000)
console.log(await rateFor(1500))
await idgen.close()
await pool?.end()
