import { connect } from 'idgen-kit'

const idgen = await connect(JSON.parse(process.argv[2]))
console.log(await idgen.next('SON', 123))
await idgen.close()
