import { resolve } from 'node:path'
import { IdgenError } from '../../base/errors.js'
import { type Integer, toInteger } from '../../base/input/integer.js'
import { STEP_LIMIT } from '../../format/definition.js'
import { loadSqlite } from '../../sql/sqlite/file.js'
import { openReserveFile } from './reserve-file.js'
import type { ReserveOptions } from './parts.js'
import { ReserveSource } from './reserve-source.js'

type Options = Omit<ReserveOptions, 'openFile' | 'size'> & { size: Integer | undefined }

export async function openReserve(options: Options): Promise<ReserveSource> {
  if (options.path.trim() === '') {
    throw new IdgenError('INVALID_SETTINGS', 'The reserve needs the path of a file.')
  }
  const path = resolve(options.path)
  const size =
    options.size === undefined ? undefined : toInteger(options.size, 'The reserve size', 1, STEP_LIMIT)
  await loadSqlite()
  return new ReserveSource({ ...options, path, size, openFile: () => openReserveFile(path) })
}
