// One exit code covers many errors, so a test that checks only the code can pass for the wrong reason.
import { expect } from 'vitest'

const saying = (text) =>
  text instanceof RegExp ? expect.stringMatching(text) : expect.stringContaining(text)

/** For `toMatchObject`: a command that failed with this exit code, and gave this cause (text or a RegExp) on stderr. */
export const failure = (exit, cause) => ({ code: exit, stderr: saying(cause) })

/** The same for a command such as `doctor`, whose exit code goes with what it reports on stdout. */
export const finding = (exit, report) => ({ code: exit, stdout: saying(report) })
