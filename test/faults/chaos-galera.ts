import { GaleraCluster, waitForStatus } from '../support/galera.js'

/** For the chaos run: a Galera cluster of three writers, which leave and rejoin. It never loses a commit. */
export class GaleraStage {
  static goals = { ids: 20_000_000, faults: 30, seconds: 600 }
  isSet = false
  pinned = [0, 1, 2]
  #cluster

  static async start() {
    const stage = new GaleraStage()
    stage.#cluster = await GaleraCluster.start()
    return stage
  }

  get servers() {
    return this.#cluster.nodes
  }

  faults({ servers, during }) {
    const cluster = this.#cluster
    const next = (index) => servers[(index + 1) % servers.length]
    const waitForSize = (node, size) => waitForStatus(node, 'wsrep_cluster_size', String(size))
    /** The other two go on without the node for a while, so that it has claims to catch up on. */
    const without = (index, leave, comeBack) =>
      during(
        async () => {
          await leave(servers[index])
          await waitForSize(next(index), 2)
        },
        async () => {
          await comeBack(servers[index])
          await cluster.waitUntilWhole()
        },
      )
    return {
      'kill -9 a node': (index) =>
        without(
          index,
          (node) => node.kill(),
          (node) => cluster.join(node),
        ),
      'stop a node, which rejoins by an incremental transfer': (index) =>
        without(
          index,
          (node) => node.kill('SIGTERM'),
          (node) => cluster.join(node),
        ),
      'wipe a node, which rejoins by a whole transfer': (index) =>
        without(
          index,
          (node) => node.kill().then(() => cluster.wipe(node)),
          (node) => cluster.join(node),
        ),
      'cut a node off': (index) =>
        without(
          index,
          (node) => cluster.isolate(node),
          (node) => cluster.reconnect(node),
        ),
      'freeze a node until the others drop it': (index) =>
        without(
          index,
          (node) => node.freeze(),
          (node) => node.thaw(),
        ),
      'cut every node off from the others': (index) => {
        const cut = [servers[index], next(index)]
        return during(
          async () => {
            await Promise.all(cut.map((node) => cluster.isolate(node)))
            await waitForSize(next(index + 1), 1)
          },
          async () => {
            await Promise.all(cut.map((node) => cluster.reconnect(node)))
            await cluster.waitUntilWhole()
          },
        )
      },
    }
  }

  remove() {
    return this.#cluster.remove()
  }
}
