import logging
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from sqlalchemy import URL, NullPool, create_engine

import models
from bot.settings import ENV_PREFIX, Settings
from bot.store.schema import migrate


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run the feature tests on PostgreSQL instead of SQLite")


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """Keep the developer's token, database and .env out of every test."""
    for name in list(os.environ):
        if name in ("DISCORD_TOKEN", "DATABASE_URL") or (name.startswith(ENV_PREFIX) and "BASE_MODEL" not in name):
            monkeypatch.delenv(name)
    monkeypatch.setitem(Settings.model_config, "env_file", tmp_path / ".env")
    monkeypatch.setenv("UPSTANDER_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def detector():
    return models.load("chat", device="cpu")


@pytest.fixture
def no_errors_logged(caplog):
    """The bot contains its own failures, so a test would otherwise pass over them."""
    caplog.set_level(logging.DEBUG, logger="bot")
    yield
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not errors, "\n".join(logging.Formatter().format(record) for record in errors)


class Postgres:
    """A real PostgreSQL server on loopback, in a throw-away folder."""

    def __init__(self, programs):
        self.programs = programs
        # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
        self.user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="upstander-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.run("initdb", "-D", "data", "-U", "upstander", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def run(self, program, *arguments):
        subprocess.run(
            [self.programs / program, *arguments], cwd=self.folder, user=self.user, check=True, capture_output=True
        )

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -F"
        self.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self.run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "upstander", name)
        return f"postgres://upstander@127.0.0.1:{self.port}/{name}?sslmode=disable"


@pytest.fixture(scope="session")
def postgres():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")][0]
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    server = Postgres(Path(found).resolve().parent)
    yield server
    server.stop()
    shutil.rmtree(server.folder)


@pytest.fixture(params=["sqlite", "postgres"])
def either_settings(request):
    """Settings for an empty database of each kind."""
    return Settings() if request.param == "sqlite" else _on_postgres(request)


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "upstander.db"
    with create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool).begin() as connection:
        migrate(connection)
    return path


@pytest.fixture
def migrated_settings(migrated_file):
    """Settings for an empty SQLite database that has its tables: the migrations take longer than most tests."""
    settings = Settings()
    settings.data_dir.mkdir()
    shutil.copy(migrated_file, settings.data_dir)
    return settings


@pytest.fixture
def world_settings(request):
    """Settings for an empty database: SQLite, or PostgreSQL with `--postgres`."""
    on_postgres = request.config.getoption("postgres")
    return _on_postgres(request) if on_postgres else request.getfixturevalue("migrated_settings")


def _on_postgres(request):
    return Settings(DATABASE_URL=request.getfixturevalue("postgres").new_database(), key="k" * 32)
