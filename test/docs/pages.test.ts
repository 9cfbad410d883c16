import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { cli } from '../support/fixtures.js'
import { ROOT } from '../support/processes.js'

const read = (page) => readFileSync(join(ROOT, page), 'utf8')
const MANUAL = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`)

test('the reference names every flag', async () => {
  const reference = MANUAL.filter((page) => page.includes('reference/'))
    .map(read)
    .join('\n')
  const commands = (await cli('--help')).stdout.match(/(?<=^ {2})(?!idgen|help)[a-z]+(?= )/gm)
  const help = await Promise.all([...commands, 'migrate down'].map((command) => cli(`${command} --help`)))
  const flags = new Set(help.flatMap(({ stdout }) => stdout.match(/--[a-z-]+/g)))
  expect(flags.size).toBeGreaterThan(50)
  expect([...flags].filter((flag) => !reference.includes(flag))).toEqual(['--help', '--version'])
})

test.each(['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...MANUAL])(
  'the links of %s lead somewhere',
  (page) => {
    const broken = [...read(page).matchAll(/\]\(([\w/.-]*)(?:#([\w-]+))?\)/g)].filter(
      ([, target, anchor]) => {
        const headings = read(target ? join(dirname(page), target) : page).match(/(?<=^#+ ).*/gm) ?? []
        const anchors = headings.map((heading) =>
          heading
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-'),
        )
        return anchor !== undefined && !anchors.includes(anchor)
      },
    )
    expect(broken.map(([link]) => link)).toEqual([])
  },
)

test('internals are explained on one page only', () => {
  const pages = MANUAL.filter((page) => /canary|reserve token/i.test(read(page)))
  expect(pages).toEqual(['docs/how-it-works.md'])
})
