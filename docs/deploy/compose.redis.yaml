# UNTESTED: its syntax is checked, but it has never been brought up. See README.md.
# Adds Redis to compose.yaml, as the channel layer.

x-with-redis: &with-redis
  environment:
    AGENTWEAVER_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis
  depends_on:
    - redis

services:
  web: *with-redis
  worker: *with-redis

  redis:
    image: redis:8
    restart: unless-stopped
    # It holds nothing that lasts. It has a password because agents' commands can reach it.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
