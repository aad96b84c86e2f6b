# UNTESTED: its syntax is checked, but it has never been brought up. See README.md.
name: agentweaver

x-agentweaver: &agentweaver
  build:
    context: ../..
    dockerfile: docs/deploy/Dockerfile
  init: true # Reaps what agents' commands leave behind.
  restart: unless-stopped
  stop_grace_period: 90s # Longer than AGENTWEAVER_DRAIN_SECONDS.
  env_file: .env
  environment:
    AGENTWEAVER_DATABASE_URL: postgres://agentweaver:${POSTGRES_PASSWORD:?Set it in .env}@postgres/agentweaver
    AGENTWEAVER_LOG_FORMAT: ${AGENTWEAVER_LOG_FORMAT:-json}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  web:
    <<: *agentweaver
    command: [web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8000/readyz"]
      interval: 10s
      timeout: 5s
      start_period: 2m

  worker:
    <<: *agentweaver
    command: [worker]
    deploy:
      replicas: 2

  postgres:
    image: postgres:17 # No newer than the image's pg_dump, or `agentweaver backup` fails.
    restart: unless-stopped
    environment:
      POSTGRES_USER: agentweaver
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that initialises a new database listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, agentweaver]
      interval: 5s
      start_period: 1m

volumes:
  data:
  postgres:
