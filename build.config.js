// tsc compiles the library, file by file. The CLI is bundled, since loading hundreds of files would cost a
// short command more than its work does, and as CommonJS, which Node starts sooner.
import { execFileSync } from 'node:child_process'
import { readFileSync, rmSync } from 'node:fs'
import { build } from 'esbuild'

// Large parts that most runs never load get files of their own, so that they are not even parsed.
const PARTS = {
  mysql2: 'mysql2',
  kysely: 'kysely',
  'cli-table3': 'cli-table3',
  'aws-ssl-profiles': 'aws-ssl-profiles',
  'iconv-encodings': 'iconv-lite/encodings',
}

const linkParts = {
  name: 'link-parts',
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ path, importer, kind }) => {
      const name = importer.includes('iconv-lite') && path === '../encodings' ? 'iconv-encodings' : path
      return kind !== 'entry-point' && Object.hasOwn(PARTS, name)
        ? { path: `./${name}.cjs`, external: true }
        : null
    })
  },
}

rmSync('dist', { recursive: true, force: true })
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })
await build({
  entryPoints: { main: './src/cli/main.ts', ...PARTS },
  outdir: 'dist/cli',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  supported: { 'dynamic-import': false },
  minify: true,
  plugins: [linkParts],
  define: {
    IDGEN_VERSION: JSON.stringify(JSON.parse(readFileSync('package.json', 'utf8')).version),
    'import.meta.url': '__filename',
  },
  logLevel: 'warning',
})
