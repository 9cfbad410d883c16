import { canCollide, collisionError } from '../../format/collision.js'
import type { Definition } from '../../format/definition.js'
import { isReadable } from '../../format/format.js'
import { kyselyOn } from '../../sql/kysely.js'
import { findNear } from '../../sql/tables/registration.js'
import type { Member } from './members.js'

/** The caller holds the administration lock, so no racing `register` can slip past. */
export async function refuseCollision(members: Member[], definition: Definition): Promise<void> {
  for (const { connection } of members) {
    const near = await findNear(kyselyOn(connection), definition).execute()
    const other = near.find((each) => !isReadable(each) || canCollide(each, definition))
    if (other) throw collisionError(definition.name, other.name)
  }
}
