import { randomUUID } from 'node:crypto'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { DbServer, newDatabaseUrl, sql } from './db-server.js'

const PREPARE = `SET sql_log_bin = 0;
  CREATE USER recovery IDENTIFIED BY 'recovery';
  GRANT REPLICATION SLAVE, GROUP_REPLICATION_STREAM, CONNECTION_ADMIN, BACKUP_ADMIN ON *.* TO recovery;
  SET sql_log_bin = 1;
  RESET BINARY LOGS AND GTIDS;
  CHANGE REPLICATION SOURCE TO SOURCE_USER = 'recovery', SOURCE_PASSWORD = 'recovery'
    FOR CHANNEL 'group_replication_recovery'`

/** A throwaway group of MySQL's Group Replication on loopback. */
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
    await this.waitForState(node, [node], 'ONLINE')
  }

  /** Starts a server that was killed, and adds it to the group again. */
  async rejoin(node) {
    await node.restart()
    await this.join(node)
  }

  /** Adds a server again that has commits which the group has lost, by giving it a copy of a member's files. */
  async rejoinAsCopy(node, member) {
    const copy = member.snapshot()
    // It then draws a server_uuid of its own.
    rmSync(join(copy, 'auto.cnf'))
    await node.rollBack(copy)
    await this.join(node)
  }

  /** Makes a member without a quorum a group of its own. */
  async force(node) {
    await sql(node.url, 'SET GLOBAL group_replication_force_members = ?', [`127.0.0.1:${node.port}`])
    await sql(node.url, "SET GLOBAL group_replication_force_members = ''")
  }

  async makePrimary(node) {
    const [{ id }] = await sql(node.url, 'SELECT @@server_uuid AS id')
    await sql(node.url, 'SELECT group_replication_set_as_primary(?)', [id])
  }

  /** The first of `nodes` that takes writes, if any does. */
  async primary(nodes = this.nodes) {
    for (const node of nodes) {
      const writable = await sql(node.url, 'SELECT 1 WHERE NOT @@read_only').catch(() => [])
      if (writable.length > 0) return node
    }
  }

  /** Waits until every member has applied all that has been committed so far. */
  async sync() {
    const read = "SET group_replication_consistency = 'BEFORE'; SELECT 1 FROM mysql.user LIMIT 1"
    await Promise.all(this.nodes.map(({ url }) => sql(url, read)))
  }

  /** Waits until `observer` sees each of `nodes` in this state. */
  async waitForState(observer, nodes, state) {
    const query = `SELECT 1 FROM performance_schema.replication_group_members
      WHERE member_port IN (?) AND member_state = ?`
    const ports = nodes.map(({ port }) => port)
    for (let tries = 0; tries < 600; tries++) {
      if ((await sql(observer.url, query, [ports, state])).length === nodes.length) return
      await sleep(200)
    }
    throw new Error(`The members on ports ${ports.join()} did not become ${state}.`)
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
