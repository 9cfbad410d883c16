import { serve, type ServeOptions } from '../../server/serve.js'
import type { Context } from '../context.js'
import { tell } from '../output.js'

export async function runServe(
  context: Context,
  flags: ServeOptions & { business?: string[] },
): Promise<void> {
  const log = (event: string, message: string): void => {
    const time = new Date().toISOString()
    tell(context.json ? JSON.stringify({ time, event, message }) : `${time} ${event} ${message}`)
  }
  // A log that nobody reads any more must not stop the service.
  process.stderr.on('error', () => undefined)
  // Before the start, so that a signal during it still ends in a clean stop.
  const signalled = new Promise<string>((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, resolve)
  })
  const service = await serve({
    ...flags,
    ...context.store(),
    businesses: flags.business?.flatMap((names) => names.split(',')),
    token: context.environment.get('IDGEN_TOKEN'),
    log,
  })
  log('listening', `on ${service.url}`)
  log('stopping', `on ${await signalled}`)
  await service.close()
  log('stopped', 'cleanly')
}
