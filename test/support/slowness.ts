const { IDGEN_TEST_SLOWNESS = '1' } = process.env
export const SLOWNESS = Number(IDGEN_TEST_SLOWNESS)
if (!(SLOWNESS >= 1)) throw new Error(`IDGEN_TEST_SLOWNESS must be 1 or more, not "${IDGEN_TEST_SLOWNESS}".`)

/** A deadline of the tests, stretched for a server that is this many times slower than usual, such as an emulated one. */
export function scaled(deadline) {
  return Math.round(deadline * SLOWNESS)
}
