"""PostgreSQL and Kafka for the tests: in Docker where an engine answers, else embedded.

TEST_SERVICES=embedded or TEST_SERVICES=docker makes the choice by hand.
"""

import os
import shutil
import subprocess
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import psycopg2

from finevents.demo.broker import EmbeddedBroker
from finevents.demo.postgres import EmbeddedPostgres, free_port


@cache
def uses_docker():
    if choice := os.environ.get("TEST_SERVICES"):
        return choice == "docker"
    sockets = [Path("/var/run/docker.sock"), Path.home() / ".docker/run/docker.sock"]
    if not (os.environ.get("DOCKER_HOST") or any(map(Path.exists, sockets))):
        return False
    docker = shutil.which("docker")
    return bool(docker) and not subprocess.run([docker, "info"], capture_output=True).returncode


def new_postgres():
    return DockerPostgres() if uses_docker() else EmbeddedPostgres()


def new_kafka():
    return DockerKafka() if uses_docker() else EmbeddedBroker()


def wait_for(condition, seconds=60):
    """Returns the first true result of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.02)
    return result


def execute(url, statement):
    """Runs one statement outside a transaction; returns its rows, if it has any."""
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


class DockerPostgres:
    """The calls of `EmbeddedPostgres`, on a container."""

    def __enter__(self):
        from testcontainers.postgres import PostgresContainer

        self.port = free_port()  # a port that Docker chose would change at a restart
        self._container = PostgresContainer(
            "postgres:16", username="postgres", password="test", dbname="postgres"
        )
        self._container.with_bind_ports(5432, self.port).start()
        self._host = self._container.get_container_host_ip()
        self._docker = self._container.get_wrapped_container()
        return self

    def __exit__(self, *_):
        self._container.stop()

    def url(self, database="postgres"):
        return f"postgresql://postgres:test@{self._host}:{self.port}/{database}"

    def start(self):
        self._docker.start()
        wait_for(self._answers)

    def stop(self):
        self._docker.stop()

    def crash(self):
        self._docker.kill()
        self._docker.wait()

    def _answers(self):
        try:
            return execute(self.url(), "SELECT 1")
        except psycopg2.OperationalError:
            return False


class DockerKafka:
    """The calls of `EmbeddedBroker`, on Apache Kafka."""

    def __enter__(self):
        from testcontainers.kafka import KafkaContainer

        self._container = (
            KafkaContainer()
            .with_kraft()
            .with_env("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "500")
            .with_env("KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS", "0")
            .with_env("KAFKA_MESSAGE_MAX_BYTES", str(16 << 20))
        )
        self._container.start(timeout=120)
        self._docker = self._container.get_wrapped_container()
        self._paused = False
        self.bootstrap = self._container.get_bootstrap_server()
        return self

    def __exit__(self, *_):
        self.up()
        self._container.stop()

    def create_topic(self, name, partitions=1):
        from confluent_kafka.admin import AdminClient, NewTopic

        admin = AdminClient({"bootstrap.servers": self.bootstrap})
        admin.create_topics([NewTopic(name, partitions, 1)])[name].result(60)

    def down(self):
        self._docker.pause()
        self._paused = True

    def up(self):
        if self._paused:
            self._docker.unpause()
            self._paused = False
