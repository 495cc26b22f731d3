# Moves the store to PostgreSQL and adds workers that share its studies.
#
#   docker compose -f docker-compose.yml -f docker-compose.postgres.yml up --scale worker=3
x-on-postgres: &on-postgres
  environment:
    CRITBATCH_DB: postgres://critbatch@postgres:5432/critbatch?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:-} # outside the URL, it needs no escaping
  depends_on:
    postgres:
      condition: service_healthy

services:
  critbatch: *on-postgres

  worker:
    <<: *on-postgres
    extends:
      file: docker-compose.yml
      service: critbatch
    ports: !reset [] # replicas cannot share a published port
    networks:
      default:
        aliases: [critbatch] # Prometheus scrapes every address of this name

  postgres:
    image: postgres:17.12-alpine
    environment:
      POSTGRES_USER: critbatch
      POSTGRES_DB: critbatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL and set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: the server that initialises the database has only a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, critbatch]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

volumes:
  postgres:
