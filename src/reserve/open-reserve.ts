import { resolve } from 'node:path'
import { IdgenError } from '../errors.js'
import { STEP_LIMIT } from '../format/definition.js'
import { type Integer, toInteger } from '../input/integer.js'
import { openReserveFile } from './reserve-file.js'
import { ReserveStore, type ReserveStoreOptions } from './reserve-store.js'

type Options = Omit<ReserveStoreOptions, 'openFile' | 'size'> & { size: Integer | undefined }

export function openReserve(options: Options): ReserveStore {
  if (typeof options.path !== 'string' || options.path.trim() === '') {
    throw new IdgenError('INVALID_SETTINGS', 'The reserve needs the path of a file.')
  }
  const path = resolve(options.path)
  const size =
    options.size === undefined ? undefined : toInteger(options.size, 'The reserve size', 1, STEP_LIMIT)
  return new ReserveStore({ ...options, path, size, openFile: () => openReserveFile(path) })
}
