name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    # Root on Debian, so that .ci/run can install MariaDB, Galera and Chromium.
    container:
      image: node:${{ matrix.node }}-bookworm
      # Reaps the processes that the tests orphan on purpose.
      options: --init
    services:
      mysql:
        image: mysql:8.4
        env:
          MYSQL_ALLOW_EMPTY_PASSWORD: 'yes'
        # Over TCP, since the server that the image starts to set itself up answers on its socket alone.
        options: --health-cmd "mysqladmin ping --host=127.0.0.1" --health-interval 2s --health-retries 60
    env:
      IDGEN_TEST_MYSQL8_URL: mysql://root@mysql:3306
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade tests build past releases from history.
          fetch-depth: 0
      # The checkout belongs to another user than the container's.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
