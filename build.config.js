// Four builds of one source:
//   dist/lib      the library for Node, compiled file by file
//   dist/cjs      the same as CommonJS, for loaders that cannot require ESM, such as Jest's
//   dist/bundler  the library for an application's bundler, with mysql2 inside
//   dist/cli      the command, bundled, since loading hundreds of files would cost more than its work does
import { execFileSync } from 'node:child_process'
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { build } from 'esbuild'

const FOR_NODE = { platform: 'node', target: 'node20.19', logLevel: 'warning' }
// `import()` becomes `require()` too, since a loader that needs CommonJS may not support it.
const AS_COMMON_JS = { ...FOR_NODE, format: 'cjs', supported: { 'dynamic-import': false } }
// The SQLite driver is a native addon, which cannot be bundled.
const AS_BUNDLE = { bundle: true, external: ['@photostructure/sqlite'], mainFields: ['module', 'main'] }

// Each of these source files re-exports what we use of a package that consists of many files.
const KYSELY = './src/sql/kysely-parts.ts'
const DECODE = './src/base/decode.ts'

// The character tables of iconv-lite, which mysql2 depends on.
const ICONV_TABLES = readdirSync('node_modules/iconv-lite/encodings/tables')

// Large parts of the command that many runs never load. Each is bundled by itself, as dist/cli/NAME.cjs, so that Node
// reads and parses it only when it is needed. With everything in one file, `idgen take -n 100` takes 10% longer.
const PARTS = {
  mysql2: 'mysql2',
  kysely: KYSELY,
  'cli-table3': 'cli-table3',
  yaml: 'yaml',
  dotenv: 'dotenv',
  decode: DECODE,
  'aws-ssl-profiles': 'aws-ssl-profiles',
  ...Object.fromEntries(ICONV_TABLES.map((file) => [file, `iconv-lite/encodings/tables/${file}`])),
}

rmSync('dist', { recursive: true, force: true })
buildLibrary()
await buildCommonJs()
await bundleHeavyDependencies()
await buildForBundlers()
await buildCommand()

function buildLibrary() {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })
}

async function buildCommonJs() {
  // The copy brings the type declarations. The JavaScript in it is then overwritten.
  cpSync('dist/lib', 'dist/cjs', { recursive: true })
  writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n')
  const compiled = readdirSync('dist/lib', { recursive: true }).filter((path) => path.endsWith('.js'))
  await build({
    ...AS_COMMON_JS,
    entryPoints: compiled.map((path) => `dist/lib/${path}`),
    outdir: 'dist/cjs',
  })
}

/** Loading the hundreds of files behind these two modules would double the time that importing the library takes. */
async function bundleHeavyDependencies() {
  const heavy = { ...AS_BUNDLE, entryPoints: [KYSELY, DECODE], outbase: '.', minify: true }
  await build({ ...FOR_NODE, ...heavy, format: 'esm', outdir: 'dist/lib' })
  await build({ ...AS_COMMON_JS, ...heavy, outdir: 'dist/cjs' })
}

async function buildForBundlers() {
  await build({
    ...FOR_NODE,
    ...AS_BUNDLE,
    entryPoints: ['src/index.ts', 'src/migrations.ts', 'src/testing.ts'],
    outdir: 'dist/bundler',
    format: 'esm',
    splitting: true,
    // mysql2 and yaml require Node's own modules, and an ESM bundle has no `require`.
    banner: { js: 'const require = process.getBuiltinModule;' },
  })
}

async function buildCommand() {
  await build({
    ...AS_COMMON_JS,
    ...AS_BUNDLE,
    entryPoints: { main: './src/cli/main.ts', ...PARTS },
    outdir: 'dist/cli',
    outExtension: { '.js': '.cjs' },
    minify: true,
    plugins: [{ name: 'link-parts', setup: linkParts }],
  })
}

/** Turns each import of one of `PARTS` into a `require` of that part's file. Otherwise esbuild would copy it in. */
function linkParts(bundler) {
  bundler.onResolve({ filter: /./ }, ({ path, importer, kind }) => {
    const part = kind === 'entry-point' ? undefined : partImported(path, importer)
    return part ? { path: `./${part}.cjs`, external: true } : undefined
  })
}

/** The name of the part that an import refers to, if it refers to one. */
function partImported(path, importer) {
  const file = basename(path)
  if (importer.includes('iconv-lite') && path.startsWith('./tables/')) return file
  if (!importer.includes('node_modules')) {
    if (file === 'kysely-parts.js') return 'kysely'
    if (file === 'decode.js') return 'decode'
  }
  // This is the package itself, which has to be bundled into the part that has its name.
  if (path === 'kysely') return undefined
  return Object.hasOwn(PARTS, path) ? path : undefined
}
