# Needs POSTGRES_PASSWORD and REDIS_PASSWORD in .env, where any GLOWHDR_* setting may go too.
# docs/deployment.md has the steps.
name: glowhdr

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, unlike the default

x-glowhdr: &glowhdr
  <<: *service
  init: true
  stop_grace_period: 30s # longer than GLOWHDR_SHUTDOWN_SECONDS
  env_file:
    - path: .env
      required: false
  environment: &environment
    GLOWHDR_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    GLOWHDR_DATABASE_URL: postgresql://glowhdr@postgres:5432/glowhdr
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  networks: [default, backend]
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  gateway:
    <<: *glowhdr
    build:
      context: .
      dockerfile: docker/Dockerfile
      target: gateway
    environment:
      <<: *environment
      GLOWHDR_HOST: 0.0.0.0
      GLOWHDR_PORT: 8000
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8000
    volumes:
      - files:/var/lib/glowhdr/files
      - renders:/var/lib/glowhdr/cache
      - ${PRIORS:-priors}:/var/lib/glowhdr/priors:ro

  worker:
    <<: *glowhdr
    build:
      context: .
      dockerfile: docker/Dockerfile
      target: worker
      args:
        TORCH_INDEX: ${TORCH_INDEX:-}
    volumes:
      - files:/var/lib/glowhdr/files
      - weights:/var/lib/glowhdr/cache
      - ${PRIORS:-priors}:/var/lib/glowhdr/priors:ro

  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    shm_size: 256mb
    # Each process of a gateway or worker keeps a few connections, and 10 at most.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: glowhdr
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    networks: [backend]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # By TCP, since the server that sets up a new database answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, glowhdr]
      interval: 5s
      start_period: 60s

  # It holds nothing that the job table doesn't, so it saves nothing.
  redis:
    <<: *service
    image: redis:8
    user: redis
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    networks: [backend]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

networks:
  backend:
    internal: true

volumes:
  database:
  files: # uploads and gain maps
  priors:
  renders: # a cache
  weights: # a cache
