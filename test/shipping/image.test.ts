// With no container engine, this follows the Dockerfile in folders of its own, and runs the result as the manifests do.
import { execSync } from 'node:child_process'
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { parse, parseAllDocuments } from 'yaml'
import { newMysqlUrl, tempFolder } from '../support/fixtures.js'
import { ROOT, start, startService } from '../support/processes.js'

const read = (path) => readFileSync(join(ROOT, path), 'utf8')

/** Each stage gets a folder as its root, and each absolute path in a step is moved into that. */
function followDockerfile() {
  const stages = []
  const image = { env: {}, inside: (text) => text.replace(/(?<=^|[ =])\/(?=[a-z])/g, `${stages.at(-1)}/`) }
  const allowed = read('.dockerignore').match(/(?<=^!).*/gm)
  let cwd
  const steps = {
    FROM() {
      stages.push(tempFolder())
      chmodSync(stages.at(-1), 0o755)
    },
    WORKDIR(path) {
      cwd = image.inside(path)
      mkdirSync(cwd)
    },
    COPY(text) {
      const [, from, to] = /^--from=build (\S+) (\S+)$/.exec(text) ?? []
      const pairs = from
        ? [[join(stages[0], from), to === './' ? from.split('/').at(-1) : to]]
        : allowed.map((path) => [join(ROOT, path), path])
      for (const [source, target] of pairs)
        cpSync(source, join(cwd, target), { recursive: true, verbatimSymlinks: true })
    },
    RUN: (command) => execSync(image.inside(command), { cwd, stdio: 'pipe' }),
    ENV: (text) => Object.assign(image.env, Object.fromEntries([image.inside(text).split('=')])),
    USER: (text) => ([image.uid, image.gid] = text.split(':').map(Number)),
    ENTRYPOINT: (text) => (image.bin = image.inside(JSON.parse(text)[1])),
    CMD: (text) => (image.command = JSON.parse(text)),
    EXPOSE() {},
  }
  for (const [, step, text] of read('Dockerfile').matchAll(/^([A-Z]+) (.*)$/gm)) steps[step](text)
  return { ...image, cwd }
}

test("the Dockerfile's steps give a service that is not root, and that runs as each manifest says", async () => {
  const { bin, cwd, uid, gid, inside, command, env: ownEnv } = followDockerfile()
  expect(uid).toBeGreaterThan(0)
  expect(existsSync(join(cwd, 'node_modules/typescript'))).toBe(false)
  const options = {
    cwd,
    uid,
    gid,
    env: { ...ownEnv, IDGEN_DATABASE_URL: newMysqlUrl(), IDGEN_TOKEN: 's3cret' },
  }
  const { services } = parse(read('deploy/compose.yaml'), { merge: true })
  const [{ spec }] = parseAllDocuments(read('deploy/kubernetes.yaml')).map((each) => each.toJS())
  const [container] = spec.template.spec.containers
  for (const args of [services.init.command, ['register', 'SON']])
    expect(await start(process.execPath, [bin, ...args], options).done).toMatchObject({ code: 0 })

  for (const [, ...args] of [command, services.idgen.command, container.args]) {
    const onLoopback = args.map((arg) => (arg === '0.0.0.0' ? '127.0.0.1' : inside(arg)))
    const run = await startService(onLoopback, { bin, ...options })
    onTestFinished(() => void run.child.kill('SIGKILL'))
    for (const probe of ['startupProbe', 'readinessProbe', 'livenessProbe'])
      expect((await fetch(run.url + container[probe].httpGet.path)).status).toBe(200)
    const response = await fetch(`${run.url}/v1/ids/SON?user=123`, {
      headers: { authorization: 'Bearer s3cret' },
    })
    expect((await response.json()).ids).toEqual([expect.stringMatching(/^SON\d{19}0123$/)])
    expect(await run.stop()).toMatchObject({ code: 0, stderr: expect.not.stringContaining('failed') })
  }
  expect(statSync(inside('/var/lib/idgen/reserve.db')).uid).toBe(uid)
})
