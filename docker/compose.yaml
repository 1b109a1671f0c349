# Kafka, a weir server on it, and a SQL prompt:
#
#   docker compose -f docker/compose.yaml run --rm cli
#
# The host reaches weir on 127.0.0.1:8088, and Kafka on 127.0.0.1:9092.
name: weir

x-weir: &weir
  image: weir:local
  pull_policy: build
  build:
    context: ..
    dockerfile: docker/Dockerfile

services:
  kafka:
    image: apache/kafka:4.1.0
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:29092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:29092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:29092 --list
      interval: 10s
      retries: 12

  server:
    <<: *weir
    ports:
      - 127.0.0.1:8088:8088
    environment:
      KSQL_BOOTSTRAP_SERVERS: kafka:29092
    volumes:
      - server:/var/lib/weir
    depends_on:
      kafka:
        condition: service_healthy

  cli:
    <<: *weir
    command: [cli, "http://server:8088"]
    profiles: [cli]
    stdin_open: true
    tty: true
    healthcheck:
      disable: true
    depends_on:
      server:
        condition: service_healthy

volumes:
  kafka:
  server:
