// Inserts rows that are numbered in their own transaction, rolls a third of them back, and says when one is open.
import { drizzle } from 'drizzle-orm/mysql2'
import { sql } from 'drizzle-orm'
import { connect } from 'idgen-kit'
import { Kysely, MysqlDialect } from 'kysely'
import mysql from 'mysql2'

const { url, client, transactions } = JSON.parse(process.argv[2])
const idgen = await connect({ url })
const invoices = await idgen.business('N')
const pool = mysql.createPool(url)
const changeOfMind = new Error('a change of mind')

function endOrRollBack() {
  console.log('open')
  if (Math.random() < 1 / 3) throw changeOfMind
}

const CLIENTS = {
  kysely(db = new Kysely({ dialect: new MysqlDialect({ pool }) })) {
    return db.transaction().execute(async (transaction) => {
      const number = await invoices.next(undefined, { transaction })
      await transaction.insertInto('invoice').values({ number }).execute()
      endOrRollBack()
    })
  },
  async mysql2() {
    const connection = await pool.promise().getConnection()
    try {
      await connection.beginTransaction()
      const number = await invoices.nextNumber({ transaction: connection })
      await connection.query('INSERT INTO invoice (number) VALUES (?)', [number])
      endOrRollBack()
      await connection.commit()
    } catch (error) {
      await connection.rollback().catch(() => {})
      throw error
    } finally {
      connection.release()
    }
  },
  drizzle() {
    return drizzle(pool).transaction(async (tx) => {
      const transaction = async (text) => (await tx.execute(sql.raw(text)))[0]
      const number = await idgen.next('N', undefined, { transaction })
      await tx.execute(sql`INSERT INTO invoice (number) VALUES (${number})`)
      endOrRollBack()
    })
  },
}

for (let done = 0; done < transactions; done++) {
  await CLIENTS[client]().catch((error) => {
    const isConflict = (error.cause ?? error).errno === 1213
    if (isConflict) console.log('conflict')
    else if (error !== changeOfMind) throw error
  })
}
await idgen.close()
pool.end()
