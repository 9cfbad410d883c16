// Four builds of one source:
//   dist/lib      the library for Node, compiled file by file
//   dist/cjs      the same as CommonJS, for loaders that cannot require ESM, such as Jest's
//   dist/bundler  the library for an application's bundler, with mysql2 inside
//   dist/cli      the command, bundled, since loading hundreds of files would cost more than its work does
import { execFileSync } from 'node:child_process'
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'

// Large parts that most runs never load get files of their own, so that they are not even parsed.
const PARTS = {
  mysql2: 'mysql2',
  kysely: './src/sql/kysely-parts.ts',
  'cli-table3': 'cli-table3',
  yaml: 'yaml',
  dotenv: 'dotenv',
  decode: './src/base/decode.ts',
  'aws-ssl-profiles': 'aws-ssl-profiles',
  ...Object.fromEntries(
    readdirSync('node_modules/iconv-lite/encodings/tables').map((file) => [
      file,
      `iconv-lite/encodings/tables/${file}`,
    ]),
  ),
}

const linkParts = {
  name: 'link-parts',
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ path, importer, kind }) => {
      const table = importer.includes('iconv-lite') && /^\.\/tables\/(.*)/.exec(path)?.[1]
      const own = { 'kysely-parts.js': 'kysely', 'decode.js': 'decode' }[path.split('/').at(-1)]
      const name = table || (importer.includes('node_modules') ? path : (own ?? path))
      if (path === 'kysely') return null
      return kind !== 'entry-point' && Object.hasOwn(PARTS, name)
        ? { path: `./${name}.cjs`, external: true }
        : null
    })
  },
}

rmSync('dist', { recursive: true, force: true })
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })

const forNode = { platform: 'node', target: 'node20.19', logLevel: 'warning' }
const asCommonJs = { ...forNode, format: 'cjs', supported: { 'dynamic-import': false } }
const asBundle = { bundle: true, external: ['@photostructure/sqlite'], mainFields: ['module', 'main'] }

cpSync('dist/lib', 'dist/cjs', { recursive: true })
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n')
const compiled = readdirSync('dist/lib', { recursive: true }).filter((path) => path.endsWith('.js'))
await build({ ...asCommonJs, entryPoints: compiled.map((path) => `dist/lib/${path}`), outdir: 'dist/cjs' })

// The hundreds of files behind these two would double the time that importing the library takes.
const heavy = { ...asBundle, entryPoints: [PARTS.kysely, PARTS.decode], outbase: '.', minify: true }
await build({ ...forNode, ...heavy, format: 'esm', outdir: 'dist/lib' })
await build({ ...asCommonJs, ...heavy, outdir: 'dist/cjs' })

await build({
  ...forNode,
  ...asBundle,
  entryPoints: ['src/index.ts', 'src/migrations.ts', 'src/testing.ts'],
  outdir: 'dist/bundler',
  format: 'esm',
  splitting: true,
  // mysql2 and yaml require Node's own modules, and an ESM bundle has no `require`.
  banner: { js: 'const require = process.getBuiltinModule;' },
})

const asCommand = {
  ...asCommonJs,
  ...asBundle,
  outdir: 'dist/cli',
  outExtension: { '.js': '.cjs' },
  minify: true,
  plugins: [linkParts],
}
await build({ ...asCommand, entryPoints: { main: './src/cli/main.ts', ...PARTS } })
