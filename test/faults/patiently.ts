import { scaled } from '../support/slowness.js'

/** Gives a command again, as an operator would, if a server that has just started is too busy to take its login. */
export async function patiently(command) {
  for (let tries = 1; ; tries++) {
    try {
      return await command()
    } catch (error) {
      if (error.code !== 'UNREACHABLE' || tries >= scaled(2)) throw error
    }
  }
}
