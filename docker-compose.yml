# One process, with SQLite:           docker compose up
# Two, sharing Redis and PostgreSQL:  docker compose --profile cluster up game-1 game-2
# For players on other machines, set PUBLIC_IP and PUBLIC_HOST. See docs/deploying.md.

x-game: &game
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  # Longer than DRAIN_SECONDS and the time that rooms then get to close.
  stop_grace_period: 30s

x-environment: &environment
  UDP_PUBLIC_ADDRESS: ${PUBLIC_IP:-127.0.0.1}
  LOG_LEVEL: ${LOG_LEVEL:-info}
  DRAIN_SECONDS: "20"
  # Open to this file's network, for Prometheus, and never published.
  METRICS_HOST: 0.0.0.0
  METRICS_PORT: ${METRICS_PORT:-9464}

x-cluster: &cluster
  <<: *environment
  REDIS_URL: redis://redis:6379
  DATABASE_URL: postgres://game@postgres:5432/game
  PGPASSWORD: &password ${POSTGRES_PASSWORD:-shapewire}

# A client is told the UDP port that the process listens on, so each is published under its own number.
services:
  game:
    <<: *game
    environment:
      <<: *environment
      PORT: ${PORT:-2567}
    ports:
      - "${PORT:-2567}:${PORT:-2567}/tcp"
      - "${PORT:-2567}:${PORT:-2567}/udp"
    volumes:
      - data:/app/data

  game-1:
    <<: *game
    profiles: [cluster]
    depends_on: &stores-are-up
      redis:
        condition: service_healthy
      postgres:
        condition: service_healthy
    environment:
      <<: *cluster
      PORT: ${PORT_1:-2568}
      PUBLIC_ADDRESS: ${PUBLIC_HOST:-localhost}:${PORT_1:-2568}
    ports:
      - "${PORT_1:-2568}:${PORT_1:-2568}/tcp"
      - "${PORT_1:-2568}:${PORT_1:-2568}/udp"

  game-2:
    <<: *game
    profiles: [cluster]
    depends_on: *stores-are-up
    environment:
      <<: *cluster
      PORT: ${PORT_2:-2569}
      PUBLIC_ADDRESS: ${PUBLIC_HOST:-localhost}:${PORT_2:-2569}
    ports:
      - "${PORT_2:-2569}:${PORT_2:-2569}/tcp"
      - "${PORT_2:-2569}:${PORT_2:-2569}/udp"

  redis:
    image: redis:7-alpine
    profiles: [cluster]
    restart: unless-stopped
    # It holds only the list of rooms, which the game processes write again after a restart.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      timeout: 2s
      retries: 15

  postgres:
    image: postgres:17-alpine
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: game
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a socket, and then stops.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, game]
      interval: 2s
      timeout: 2s
      retries: 30

volumes:
  data:
  postgres:
