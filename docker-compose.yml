# The whole fleet mode on one machine:  make .env && docker compose up
# Each password comes from .env, and a service that lacks its own refuses to start.
name: judder

# No `image`: Docker's builder can refuse to write one tag for several services at once.
x-judder: &judder
  build: { context: ., dockerfile: ops/Dockerfile }
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }

x-servers: &servers
  JUDDER_KAFKA: kafka:29092
  JUDDER_REDIS: redis://:${REDIS_PASSWORD:-}@redis:6379

x-health: &health
  interval: 10s
  timeout: 8s
  retries: 6
  start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:29092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:29092,HOST://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *health
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:9092", --list]

  redis:
    image: redis:7.4.2-alpine
    restart: unless-stopped
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    command:
      - sh
      - -c
      - >-
        exec redis-server --requirepass "$${REDISCLI_AUTH:?run make .env}"
        --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: ["redis:/data"]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "redis-cli ping | grep PONG"]

  worker:
    <<: *judder
    command: [worker]
    environment:
      <<: *servers
      JUDDER_METRICS_HOST: 0.0.0.0
    deploy: { replicas: 2 }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8471/healthz')"]

  console:
    <<: *judder
    command: [serve]
    environment:
      <<: *servers
      JUDDER_HOST: 0.0.0.0
      JUDDER_ALLOWED_HOSTS: console
      JUDDER_PUBLIC_URL: ${JUDDER_PUBLIC_URL:-}
      JUDDER_ADMIN_PASSWORD: ${JUDDER_ADMIN_PASSWORD:-}
      JUDDER_METRICS_TOKEN: ${JUDDER_METRICS_TOKEN:-}
    ports: ["127.0.0.1:8470:8470"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8470/readyz')"]

  # For a real plant:  docker compose up --scale simulator=0
  simulator:
    <<: *judder
    command: [send, --simulate, "12", --fault, motor-3=faulty_bearing@150, --fault, motor-8=faulty_bearing@420]
    environment: *servers

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [metrics_token]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./ops/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, --spider, "http://localhost:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./ops/alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, --spider, "http://localhost:9093/-/ready"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    entrypoint: [sh, -c, ': "$${GF_SECURITY_ADMIN_PASSWORD:?run make .env}"; exec /run.sh']
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./ops/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./ops/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, --spider, "http://localhost:3000/api/health"]

secrets:
  metrics_token: { environment: JUDDER_METRICS_TOKEN }

volumes: { kafka: {}, redis: {}, prometheus: {}, alertmanager: {}, grafana: {} }
