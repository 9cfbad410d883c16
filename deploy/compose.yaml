# The service with a MariaDB of its own. It needs DB_PASSWORD and IDGEN_TOKEN; see docs/guides/deploying.md.
name: idgen

x-idgen: &idgen
  build: ..
  environment:
    IDGEN_DATABASE_URL: mysql://idgen@db/ids
    IDGEN_DATABASE_PASSWORD: ${DB_PASSWORD:?}
    IDGEN_TOKEN: ${IDGEN_TOKEN:?}

services:
  db:
    image: mariadb:10.11
    # Under a new host name it would count as another server, and every business would make the larger jump.
    hostname: db
    restart: unless-stopped
    environment:
      MARIADB_DATABASE: ids
      MARIADB_USER: idgen
      MARIADB_PASSWORD: ${DB_PASSWORD:?}
      MARIADB_RANDOM_ROOT_PASSWORD: '1'
    volumes: [db:/var/lib/mysql]

  init:
    <<: *idgen
    command: [init, --wait, '120']
    depends_on: [db]

  idgen:
    <<: *idgen
    command: [serve, --host, 0.0.0.0, --wait, '60', --reserve, /var/lib/idgen/reserve.db]
    depends_on:
      init: { condition: service_completed_successfully }
    restart: unless-stopped
    stop_grace_period: 15s
    ports: ['127.0.0.1:8080:8080']
    volumes: [state:/var/lib/idgen]

volumes:
  db:
  state:
