# The service and its PostgreSQL. See docs/deployment.md for the first start.
name: memory

services:
  service:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s # requests under way get 20 s
    depends_on:
      database:
        condition: service_healthy
    environment:
      MEMORY_DATABASE_URL: postgresql://memory@database/memory
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env} # outside the URL, so it needs no quoting
    ports:
      - 127.0.0.1:7411:7411 # for a proxy with TLS on this machine
    volumes:
      - service:/data

  database:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 1gb
    command: [postgres, -c, shared_buffers=512MB]
    environment:
      POSTGRES_USER: memory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    healthcheck:
      # Over TCP, which stays closed until the first start has created the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=memory]
      interval: 2s
      retries: 60
    volumes:
      - database:/var/lib/postgresql

volumes:
  service:
  database:
