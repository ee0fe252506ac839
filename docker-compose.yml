# A whole cluster on one Docker host. See docs/how-to/deploy.md.
#
#   deploy/compose/make-secrets.sh
#   docker compose up --build --detach --scale worker=4

name: solverbench

x-solverbench: &solverbench
  build: { context: ., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  environment: &environment
    SOLVERBENCH_CLUSTER: /etc/solverbench/cluster.toml
  configs:
    - { source: cluster, target: /etc/solverbench/cluster.toml }
  secrets: [database_password, broker_password, web_token]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  logging: &logging
    driver: local

services:
  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=2100]
    restart: unless-stopped
    shm_size: 256m
    stop_grace_period: 1m
    environment:
      POSTGRES_PASSWORD_FILE: /run/secrets/admin_password
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 --data-checksums
    secrets: [admin_password, database_password]
    configs:
      - { source: database, target: /docker-entrypoint-initdb.d/database.sql }
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which opens only once the database has been set up.
      test: [CMD, pg_isready, --quiet, --host=127.0.0.1, --username=solverbench]
      interval: 5s
      start_period: 1m
    logging: *logging

  redis:
    image: redis:8
    user: redis
    # The password goes in on standard input, so that no process list shows it.
    entrypoint: [sh, -c]
    command:
      - |
        exec redis-server - <<END
        requirepass $$(cat /run/secrets/broker_password)
        save ""
        appendonly no
        END
    restart: unless-stopped
    cap_drop: [ALL]
    secrets: [broker_password]
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /run/secrets/broker_password) redis-cli ping | grep -q PONG"]
      interval: 5s
    logging: *logging

  coordinator:
    <<: *solverbench
    command: [coordinator]
    environment: &beating
      <<: *environment
      SOLVERBENCH_HEARTBEAT_FILE: /tmp/heartbeat # touched while the database answers
    healthcheck: &heartbeat
      test: [CMD-SHELL, "find /tmp/heartbeat -mmin -1 | grep -q ."]
      interval: 30s
      start_period: 1m

  referee:
    <<: *solverbench
    command: [referee]
    environment: *beating
    healthcheck: *heartbeat

  web:
    <<: *solverbench
    # Without TLS, so it is published on the host's loopback only.
    command: [web, --listen, 0.0.0.0, --port, "8000", --behind-proxy]
    ports: ["127.0.0.1:${WEB_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 30s
      start_period: 1m

  worker:
    <<: *solverbench
    command: [worker, --slots, "${WORKER_SLOTS:-1}", --threads, "${WORKER_THREADS:-1}", --cache, /var/cache/solverbench]
    stop_grace_period: 30s
    environment:
      <<: *environment
      # Containers cannot see each other's locks on cores unless these are in a shared folder.
      SOLVERBENCH_LOCK_DIR: /var/lib/solverbench/cores
    volumes: [cores:/var/lib/solverbench/cores]

  # docker compose run --rm --user "$(id -u):$(id -g)" client status
  client:
    <<: *solverbench
    profiles: [client]
    restart: "no"
    working_dir: /work
    environment:
      <<: *environment
      HOME: /tmp
    volumes: ["${CAMPAIGNS:-.}:/work"]

volumes:
  database:
  cores:

configs:
  cluster: { file: deploy/compose/containers.toml }
  database: { file: deploy/compose/database.sql }

secrets:
  admin_password: { file: deploy/compose/secrets/admin_password }
  database_password: { file: deploy/compose/secrets/database_password }
  broker_password: { file: deploy/compose/secrets/broker_password }
  web_token: { file: deploy/compose/secrets/web_token }
