# HTTPS on port 8443, for gateways on other machines. docs/monitoring.md has the steps.
#   docker compose -f docker-compose.yml -f ops/compose.gateways.yml up
# It is a second console on the same Redis, so that Prometheus still scrapes the first in plain text.
services:
  intake:
    build: { context: ., dockerfile: ops/Dockerfile }
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      console: { condition: service_healthy } # which makes the first user
    command: [serve]
    environment:
      JUDDER_KAFKA: kafka:29092
      JUDDER_REDIS: redis://:${REDIS_PASSWORD:-}@redis:6379
      JUDDER_HOST: 0.0.0.0
      JUDDER_PORT: 8443
      JUDDER_ALLOWED_HOSTS: ${INTAKE_HOST:?give the name that gateways will use}
      JUDDER_TLS_CERTIFICATE: /run/secrets/intake_certificate
      JUDDER_TLS_KEY: /run/secrets/intake_key
    secrets: [intake_certificate, intake_key]
    ports: ["8443:8443"]
    healthcheck:
      interval: 10s
      timeout: 8s
      retries: 6
      start_period: 60s
      test: [CMD, python, -c, "import socket; socket.create_connection(('localhost', 8443))"]

secrets:
  intake_certificate: { file: "${INTAKE_TLS_FOLDER:?give the folder of the certificate}/certificate.pem" }
  intake_key: { file: "${INTAKE_TLS_FOLDER:?give the folder of the certificate}/key.pem" }
