"""Send what the outbox holds: the most pressing first, one at a time for each server, and at a steady pace."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING

import aiohttp
import discord

from bot.outgoing import cards, letters, marks, routines
from bot.outgoing.errand import Errand, HeldError
from bot.store import outbox
from bot.store.database import Session, is_outage
from bot.store.tables import Delivery, DeliveryKind

if TYPE_CHECKING:
    from bot.client import Upstander

log = logging.getLogger(__name__)

# A delivery can take two requests, and Discord allows 50 a second.
DELIVERIES_PER_S = 20
CLAIMED_TOGETHER = 2
MOST_UNDER_WAY = 32
RETRY_AFTER_OUTAGE = (timedelta(seconds=2), timedelta(minutes=1))
RETRY_AFTER_REFUSAL = (timedelta(minutes=10), timedelta(hours=6))

SENDERS: dict[DeliveryKind, Callable[[Errand], Awaitable[None]]] = {
    "card": cards.send_card,
    "notice": cards.send_notice,
    "react": marks.mark,
    "remove": marks.mark,
    "question": letters.send_question,
    "outcome": letters.send_outcome,
    "appeal_outcome": letters.send_outcome,
    "digest": routines.send_routine,
    "prompt": routines.send_routine,
}


class Courier:
    """A worker that is woken by each write to the outbox and by the tick."""

    def __init__(self, bot: "Upstander") -> None:
        self.bot = bot
        self._dispatcher: asyncio.Task[None] | None = None
        self._under_way: dict[int, asyncio.Task[None]] = {}
        self._woken = False
        self._stopped = False

    def wake(self) -> None:
        """Look for work."""
        self._woken = True
        if not self._stopped and (self._dispatcher is None or self._dispatcher.done()):
            self._dispatcher = asyncio.create_task(self._dispatch(), name="outbox")

    async def drain(self) -> None:
        """Wait until nothing is due, then stop for good. Cancelling this stops the sends too."""
        try:
            while running := [
                task for task in (self._dispatcher, *self._under_way.values()) if task and not task.done()
            ]:
                await asyncio.gather(*running)
        finally:
            self._stopped = True

    async def _dispatch(self) -> None:
        # discord.py closes the client by itself when Discord ends the connection for good.
        while self._woken and not self._stopped and not self.bot.is_closed():
            self._woken = False
            try:
                started = await self._start_due()
            except Exception as error:
                log.warning("Could not read the outbox (%s)", type(error).__name__, exc_info=not is_outage(error))
                return  # the next tick wakes it
            if started:
                self._woken = True
                await asyncio.sleep(started / DELIVERIES_PER_S)

    async def _start_due(self) -> int:
        db = self.bot.db
        room = min(CLAIMED_TOGETHER, MOST_UNDER_WAY - len(self._under_way))
        async with db.read() as session:
            candidates = await outbox.due(session, self.bot.own_shards, list(self._under_way), room)
        for seen in candidates:
            async with db.write(seen.server_id) as session:
                delivery = await outbox.claim(session, seen)
            if delivery:
                errand = Errand(self.bot, delivery, unsure_since=seen.unsure_since)
                self._under_way[delivery.server_id] = asyncio.create_task(self._deliver(errand), name="delivery")
        return len(candidates)

    async def _deliver(self, errand: Errand) -> None:
        try:
            await self.bot.db.persist(errand.delivery.server_id, await self._attempt(errand))
        finally:
            del self._under_way[errand.delivery.server_id]
            self.wake()

    async def _attempt(self, errand: Errand) -> Callable[[Session], Awaitable[None]]:
        """Try to send, and return the transaction that records how it went."""
        delivery = errand.delivery
        try:
            # No timeout here: cancelled during a global rate limit, discord.py would never send anything again.
            await SENDERS[delivery.kind](errand)
        except HeldError as held:
            problem, wait, is_certain = str(held), held.wait, True
        except (discord.Forbidden, discord.NotFound) as error:
            # Too many refusals get the bot's address banned, so these wait long. A change of permissions wakes them.
            problem, wait, is_certain = _refusal(delivery, error), _backoff(delivery, *RETRY_AFTER_REFUSAL), True
        except Exception as error:
            is_passing = _is_passing(error) or self.bot.is_closed()
            log.log(
                logging.WARNING if is_passing else logging.ERROR,
                "Could not send a %s (%s)",
                delivery.kind,
                type(error).__name__,
                exc_info=not is_passing,
            )
            problem = "Discord is not answering. I will keep trying." if is_passing else "A send failed; see the log."
            wait, is_certain = _backoff(delivery, *(RETRY_AFTER_OUTAGE if is_passing else RETRY_AFTER_REFUSAL)), False
        else:
            self.bot.metrics.deliveries.labels("sent").inc()
            return errand.finish
        self.bot.metrics.deliveries.labels("held" if is_certain else "failed").inc()
        if is_certain:
            delivery.unsure_since = errand.unsure_since
        return partial(outbox.postpone, failed=delivery, wait=wait, problem=problem)


def _is_passing(error: Exception) -> bool:
    if isinstance(error, discord.HTTPException):
        # A reset token ends the process with a message of its own. What was under way goes out after the restart.
        waitable = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.UNAUTHORIZED)
        return error.status in waitable or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
    return isinstance(error, aiohttp.ClientError) or is_outage(error)


def _backoff(delivery: Delivery, first: timedelta, longest: timedelta) -> timedelta:
    return min(first * (1 << min(delivery.attempts - 1, 10)), longest)


def _refusal(delivery: Delivery, error: discord.HTTPException) -> str:
    if delivery.recipient_id:
        return "I cannot DM you. Allow DMs from this server, or use `/cases`."
    return f"Discord refused my message (error {error.code}). Check my permissions in the moderators' channel."
