# The whole system on one machine: `docker compose up --build`, then http://127.0.0.1:3000.
# See docs/operations.md.
name: triagist

x-triagist: &triagist
  build: .
  environment:
    TRIAGIST_BROKERS: kafka:19092
    # Whichever of the workers and the feed is first makes the topics.
    TRIAGIST_CREATE_TOPICS: "true"
    TRIAGIST_PARTITIONS: "6"
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-tickets: &tickets
  type: bind
  source: ${TICKETS:-./cli/triagist_cli/sample/tickets.csv}
  target: /data/tickets.csv
  read_only: true
  bind: {create_host_path: false}

services:
  kafka:
    image: apache/kafka:4.3.2
    environment:
      KAFKA_NODE_ID: "0"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://0.0.0.0:19092,HOST://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 0@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 1m
      timeout: 30s
      start_period: 2m
      start_interval: 3s
    restart: unless-stopped

  trainer:
    <<: *triagist
    command: [train, /data/tickets.csv]
    volumes: ["models:/data/models", *tickets]

  # Workers do not depend on the trainer: with an empty store they wait, not ready.
  worker:
    <<: *triagist
    command: [worker]
    scale: 2
    volumes: ["models:/data/models:ro"]
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import *; build_opener(ProxyHandler({})).open("http://127.0.0.1:9464/readyz")
      interval: 10s
      start_period: 2m
    stop_grace_period: 30s
    restart: unless-stopped

  feed:
    <<: *triagist
    command: [send, /data/tickets.csv, --rate, "20", --repeat, "0"]
    volumes: [*tickets]
    depends_on:
      kafka: {condition: service_healthy}
    init: true
    restart: on-failure

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      # Anyone on this machine may look, and nobody can log in with the default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/triagist.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    restart: unless-stopped

volumes:
  kafka:
  models:
  prometheus:
