import cluster from 'node:cluster'
import { once } from 'node:events'
import { ignore } from '../../base/errors.js'
import { type OptionsOf, readOptions } from '../../base/input/options.js'
import type { ServeOptions } from '../../config/options/serve.js'
import type { Log } from '../../server/monitor.js'
import { serve } from '../../server/serve.js'
import { startWorker, Supervisor, WorkerFailed } from '../../server/workers.js'
import { Context } from '../context.js'
import { SERVE_FLAGS } from '../flags.js'
import { onlyOnce, tell } from '../output.js'

type ServeFlags = ServeOptions & OptionsOf<typeof SERVE_FLAGS>

export async function runServe(context: Context, flags: ServeFlags): Promise<number> {
  const { business, workers, ...rest } = flags
  const count = readOptions(SERVE_FLAGS, { workers }).workers ?? 1
  const log = (event: string, message: string): void => {
    const [time, worker] = [new Date().toISOString(), cluster.worker && process.pid]
    tell(
      context.json
        ? JSON.stringify({ time, event, message, worker })
        : `${time} ${event} ${worker ? `[${worker}] ` : ''}${message}`,
    )
  }
  // A log that nobody reads any more must not stop the service.
  process.stderr.on('error', ignore)
  // Before the start, so that a signal during it still ends in a clean stop.
  const stopper = new AbortController()
  for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => stopper.abort(name))
  const signalled = once(stopper.signal, 'abort').then(
    () => cluster.isPrimary && log('stopping', `on ${stopper.signal.reason}`),
  )
  if (count > 1 && cluster.isPrimary) return supervise(count, log, signalled)

  const options = {
    ...rest,
    ...context.store(),
    businesses: business?.flatMap((names) => names.split(',')),
    token: context.environment.get('IDGEN_TOKEN'),
    metricsToken: context.environment.get('IDGEN_METRICS_TOKEN'),
    log,
    onWait: onlyOnce((error) => log('waiting', error.reason)),
    signal: stopper.signal,
  }
  // Under a process manager such as PM2 this is a worker too, but not one of ours.
  const self = count > 1 ? cluster.worker : undefined
  try {
    const service = await (self ? startWorker(self, options) : serve(options))
    if (!self) log('listening', `on ${service.url}`)
    await signalled
    await service.close()
    if (!self) log('stopped', 'cleanly')
    return 0
  } finally {
    self?.disconnect()
  }
}

async function supervise(count: number, log: Log, signalled: Promise<unknown>): Promise<number> {
  const supervisor = new Supervisor(log)
  const stopped = signalled.then(() => supervisor.stop())
  try {
    log('listening', `on ${await supervisor.start(count)} with ${count} workers`)
  } catch (error) {
    if (error instanceof WorkerFailed) return error.exitCode
    throw error
  }
  const isClean = await stopped
  log('stopped', isClean ? 'cleanly' : 'with a worker that failed')
  return isClean ? 0 : 1
}
