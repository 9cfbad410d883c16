const mysql = require('mysql2/promise')
void mysql.createConnection(process.argv[2]).then(async (connection) => {
  console.log((await connection.query('SELECT 1 AS one'))[0])
  await connection.end()
})
