// Runs many clients of the library at the given path, and prints the IDs that they take, and any failed call.
const [path, url, clients, idsEach, timeoutMs] = process.argv.slice(2)
const { connect } = await import(path)

async function runClient() {
  const idgen = await connect({ url, timeoutMs: Number(timeoutMs) })
  const ids = []
  try {
    while (ids.length < Number(idsEach)) ids.push(await idgen.next('N'))
  } catch (error) {
    console.error(error.message)
  }
  console.log(ids.join('\n'))
  await idgen.close()
}

await Promise.all(Array.from({ length: Number(clients) }, runClient))
