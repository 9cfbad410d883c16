import { createConnection } from 'mysql2/promise'

const connection = await createConnection(process.argv[2])
console.log((await connection.query('SELECT 1 AS one'))[0])
await connection.end()
