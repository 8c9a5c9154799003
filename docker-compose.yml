# The whole service on one machine; docs/deployment.md explains it.
name: finevents

x-finevents: &finevents
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  FINEVENTS_KAFKA_BOOTSTRAP_SERVERS: kafka:19092
  FINEVENTS_DATABASE_URL: postgresql://finevents@postgres/finevents
  # Outside the URL, the password may hold any character.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one and put it in .env}

x-patience: &patience
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 2m

services:
  kafka:
    image: &kafka apache/kafka:4.0.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    # One variable here replaces the image's whole default configuration.
    environment:
      CLUSTER_ID: ZmluZXZlbnRzLWthZmthIQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,STACK://:19092,CONTROLLER://:19093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,STACK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,STACK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:19093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server=kafka:19092, --list]
      # Each check starts a JVM.
      interval: 15s
      timeout: 30s

  topics:
    image: *kafka
    depends_on:
      kafka: { condition: service_healthy }
    # Workers share the partitions of `news`. An item of a million characters needs the size.
    command:
      - bash
      - -ec
      - |
        for topic in news events; do
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 \
            --create --if-not-exists --topic "$$topic" --partitions 12 --replication-factor 1 \
            --config max.message.bytes=16777216 --config cleanup.policy=delete
        done

  postgres:
    image: postgres:16.10-bookworm
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    environment:
      POSTGRES_USER: finevents
      POSTGRES_PASSWORD: *password
    healthcheck:
      <<: *patience
      # Over TCP, because a first start runs a temporary server on the Unix socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=finevents]

  migrate:
    <<: *finevents
    command: [migrate]
    environment: *settings
    depends_on:
      postgres: { condition: service_healthy }

  # Gives Triton the very bundle that the workers' image holds.
  models:
    <<: *finevents
    command: [export, --target=cpu, --prune, --out=/models, "--instances=${TRITON_INSTANCES:-2}"]
    volumes: ["models:/models"]

  triton:
    image: nvcr.io/nvidia/tritonserver:25.03-py3
    restart: unless-stopped
    command:
      - tritonserver
      - --model-repository=/models
      - --disable-auto-complete-config
      - --model-control-mode=explicit
      - --load-model=*
    ports: ["127.0.0.1:8000:8000", "127.0.0.1:8001:8001", "127.0.0.1:8002:8002"]
    volumes: ["models:/models:ro"]
    environment:
      ORT_DISABLE_TELEMETRY: 1
    stop_grace_period: 35s # it gives requests 30 s to end
    depends_on:
      models: { condition: service_completed_successfully, restart: true }
    healthcheck:
      <<: *patience
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/v2/health/ready"]

  # No name and no published port, so that `--scale worker=4` works.
  worker:
    <<: *finevents
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      <<: *settings
      FINEVENTS_TRITON_URL: triton:8001
      FINEVENTS_METRICS_HOST: 0.0.0.0
      FINEVENTS_METRICS_PORT: 9100
    depends_on:
      topics: { condition: service_completed_successfully }
      migrate: { condition: service_completed_successfully }
      triton: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:9100/readyz")

volumes:
  kafka:
  postgres:
  models:
