import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { DbServer, newDatabaseUrl, sql } from './db-server.js'

const PREPARE = `SET sql_log_bin = 0;
  CREATE USER recovery IDENTIFIED BY 'recovery';
  GRANT REPLICATION SLAVE, GROUP_REPLICATION_STREAM, CONNECTION_ADMIN, BACKUP_ADMIN ON *.* TO recovery;
  SET sql_log_bin = 1;
  RESET BINARY LOGS AND GTIDS;
  CHANGE REPLICATION SOURCE TO SOURCE_USER = 'recovery', SOURCE_PASSWORD = 'recovery'
    FOR CHANNEL 'group_replication_recovery'`

/** A throwaway group of MySQL's Group Replication on loopback. It needs `IDGEN_TEST_MYSQLD`. */
export class Group {
  nodes: DbServer[] = []
  #name = randomUUID()

  static async start({ size = 3 } = {}) {
    const group = new Group()
    try {
      for (let index = 0; index < size; index++) group.nodes.push(await DbServer.start(flagsOf(index)))
      // Clients try the node whose address sorts first before the others.
      group.nodes.sort((a, b) => (a.url < b.url ? -1 : 1))
      for (const node of group.nodes) await sql(node.url, PREPARE)
      await group.bootstrap(group.nodes[0])
      for (const node of group.nodes.slice(1)) await group.join(node)
    } catch (error) {
      await group.remove()
      throw error
    }
    return group
  }

  /** A database that does not exist yet, by its URL on each node. */
  newUrls() {
    const { pathname } = new URL(newDatabaseUrl(this.nodes[0].url))
    return this.nodes.map(({ url }) => `${url}${pathname}`)
  }

  /** Starts a new group from a running server, whether or not it has the latest commits. */
  async bootstrap(node) {
    await sql(node.url, 'SET GLOBAL group_replication_bootstrap_group = ON')
    await this.join(node)
    await sql(node.url, 'SET GLOBAL group_replication_bootstrap_group = OFF')
  }

  /** Adds a running server to the group, and waits until it has caught up. */
  async join(node) {
    const seeds = this.nodes.map(({ port }) => `127.0.0.1:${port}`)
    await sql(
      node.url,
      `SET GLOBAL group_replication_group_name = ?, GLOBAL group_replication_local_address = ?,
        GLOBAL group_replication_group_seeds = ?; START GROUP_REPLICATION`,
      [this.#name, `127.0.0.1:${node.port}`, seeds.join()],
    )
    const state = 'SELECT 1 FROM performance_schema.replication_group_members WHERE member_id = @@server_uuid'
    for (let tries = 0; tries < 600; tries++) {
      if ((await sql(node.url, `${state} AND member_state = 'ONLINE'`)).length > 0) return
      await sleep(200)
    }
    throw new Error('The server did not catch up with its group.')
  }

  async remove() {
    await Promise.all(this.nodes.map((node) => node.remove()))
  }
}

function flagsOf(index) {
  const pluginFolder = process.env.IDGEN_TEST_PLUGIN_DIR
  return [
    ...(pluginFolder ? [`--plugin-dir=${pluginFolder}`] : []),
    `--server-id=${index + 1}`,
    '--gtid-mode=ON',
    '--enforce-gtid-consistency=ON',
    '--report-host=127.0.0.1',
    '--plugin-load-add=group_replication.so',
    '--group-replication-start-on-boot=OFF',
    '--group-replication-communication-stack=MYSQL',
    '--group-replication-ssl-mode=REQUIRED',
    '--group-replication-recovery-use-ssl=ON',
  ]
}
