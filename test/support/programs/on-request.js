// Answers each message with one ID of N, as a serverless function would. The message 'close' ends it.
import { connect } from 'idgen-kit'

const idgen = await connect(JSON.parse(process.argv[2]))
process.on('message', async (message) => {
  if (message === 'close') await idgen.close().then(() => process.disconnect())
  else process.send(await idgen.next('N').catch((error) => error.code))
})
