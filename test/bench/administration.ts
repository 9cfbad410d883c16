import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { init } from '../../src/index.js'
import { BIN } from '../support/processes.js'
import { brief, run } from './harness.js'

const SETTINGS = [
  "format: '{biz}-{date}-{serial:6}', timezone: Asia/Tokyo",
  'numeric: true, start: 9007199254740993',
  "format: '{biz}/{scrambled:8:base32}{check}'",
  'gene-mod: 1024',
]

/** The commands that work on every business at once, as whole processes. */
export async function benchAdministration(report, stage) {
  report.section('Administration')
  const stores = {
    MariaDB: (count) => `${stage.mysql}_declared_${count}`,
    'a set': (count) => stage.set.map((url) => `${url}_declared_${count}`),
    'a cluster': async (count) => (await stage.cluster()).map((url) => `${url}_declared_${count}`),
    'the embedded store': (count) => `sqlite:${stage.folder}/declared-${count}.db`,
  }
  const sizes = [...Object.keys(stores).map((store) => [store, 1000]), ['MariaDB', 30], ['MariaDB', 10_000]]
  for (const [store, count] of sizes) {
    const name = `${count} businesses on ${store}`
    if (!report.wants(name)) continue
    const [url, file] = [await stores[store](count), join(stage.folder, 'idgen.yaml')]
    await init({ url, set: store === 'a set' })
    const time = async (command, step, exitCode) => {
      const lines = Array.from(
        { length: count },
        (_, at) => `  shop${at}x: { step: ${step}, ${SETTINGS[at % 4]} }`,
      )
      if (step) writeFileSync(file, `businesses:\n${lines.join('\n')}\n`)
      const args = [BIN, ...command, '--db', [url].flat().join(' ')]
      return (await run(process.execPath, args, { exitCode })).ms / 1000
    }
    const applies = {
      new: await time(['apply', file], 10),
      same: await time(['apply', file], 10),
      altered: await time(['apply', file], 20),
    }
    const others = {
      '`list --yaml`': await time(['list', '--yaml']),
      // The serials have no room for a margin, and so stay halted.
      '`resume`': await time(['resume', '--force'], undefined, 4),
    }
    const words = (times) =>
      Object.entries(times)
        .map(([what, seconds]) => `${what} ${brief(seconds)} s`)
        .join(', ')
    const isTarget = count === 1000
    report.row(
      name,
      `\`apply\`: ${words(applies)}; ${words(others)}`,
      '',
      '',
      isTarget ? '`apply` < 3 s' : '',
      !isTarget || Math.max(...Object.values(applies)) < 3,
    )
  }
}
