"""The `upstander` command. Heavy imports wait until a command needs them, so that `--help` is quick."""

import asyncio
import gc
import logging
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from bot.classify import classify
from bot.errors import SetupError
from bot.settings import Settings, load_settings
from models import ModelError

RESULT_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


class Commands(TyperGroup):
    """Shows a fault that the operator can mend as one short message."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (SetupError, ModelError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=Commands,
    help="A Discord bot that notices cyberbullying and looks after moderators.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they can print local variables, such as the token
)
db_app = typer.Typer(help="Look after the database.", no_args_is_help=True)
app.add_typer(db_app, name="db")
app.command()(classify)


@app.command()
def run(
    shard_ids: Annotated[str | None, typer.Option(help="This process's shards, such as 0,1. Default: all.")] = None,
    shard_count: Annotated[
        int | None, typer.Option(min=1, help="The shards of all processes together. Default: Discord's advice.")
    ] = None,
) -> None:
    """Run the bot. Settings come from the environment or .env."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the bot is up, there is nothing to drain
    settings, own_shards = load_settings(), _parse_shards(shard_ids, shard_count)
    # At Python's own threshold, collecting while torch and the rest are imported takes over a second.
    gc.set_threshold(20_000)
    from bot.run import run_bot

    _start_logging()
    asyncio.run(run_bot(settings, own_shards, shard_count))


@app.command()
def doctor() -> None:
    """Check the settings, database, model, token and permissions, and print the invite link."""
    from bot.doctor import examine

    async def report() -> bool:
        has_failed = False
        async for check in examine(load_settings()):
            result = typer.style(f"{check.result:8}", fg=RESULT_COLOURS[check.result])
            typer.echo(f"{result}{check.subject}: {check.detail}")
            has_failed |= check.result == "failed"
        return has_failed

    if asyncio.run(report()):
        raise typer.Exit(1)


@app.command()
def demo(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The port to serve on. Default: any.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Try the bot on a simulated server in the browser. No token is needed."""
    from bot.demo import run_demo

    run_demo(load_settings(), port=port, open_browser=not no_browser)


@db_app.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to create.")]) -> None:
    """Copy the SQLite database to a file. The bot may keep running."""
    from bot.store.transfer import back_up

    settings = load_settings()
    back_up(settings, file)
    typer.echo(f"Saved {file}. It opens only with {_key_source(settings)}, so keep a copy of that somewhere else.")


@db_app.command()
def copy(url: Annotated[str, typer.Argument(help="An empty database: postgresql://user@host/database.")]) -> None:
    """Copy the SQLite database into Postgres. Stop the bot first."""
    from bot.store.transfer import copy_to_postgres

    settings = load_settings()
    rows = asyncio.run(copy_to_postgres(settings, url))
    key_step = "" if settings.key else f", and UPSTANDER_KEY to the first line of {_key_source(settings)}"
    typer.echo(f"Copied {rows:,} rows. Now set DATABASE_URL to that URL{key_step}.")


@db_app.command()
def rotate_key() -> None:
    """Encrypt the database afresh under a new key. Stop the bot first."""
    from bot.store.database import Database
    from bot.store.rotation import rotate_key as rotate

    async def work() -> None:
        database = await Database.open(load_settings())
        try:
            await rotate(database)
        finally:
            await database.close()

    asyncio.run(work())
    typer.echo("The database now opens with the new key alone. Earlier backups still need the old one.")


def _key_source(settings: Settings) -> str:
    return "UPSTANDER_KEY" if settings.key else str(settings.data_dir / "key")


def _parse_shards(given: str | None, count: int | None) -> list[int] | None:
    if given is None:
        return None
    if count is None:
        raise SetupError("--shard-ids needs --shard-count, which is the same for every process.")
    parts = [part.strip() for part in given.split(",")]
    if not all(part.isdecimal() and int(part) < count for part in parts):
        raise SetupError(f"--shard-ids takes numbers from 0 to {count - 1}, with commas between them.")
    return sorted(set(map(int, parts)))


def _start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for package in ("bot", "models"):
        logging.getLogger(package).setLevel(logging.INFO)
