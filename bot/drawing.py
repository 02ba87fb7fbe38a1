"""Gather what a card or a digest needs from the database, the model and memory, and draw it."""

import asyncio
from datetime import datetime
from typing import TYPE_CHECKING

from bot.cards.case import MESSAGE_CHARS, case_card
from bot.cards.chart import category_chart
from bot.cards.controls import Post
from bot.cards.digest import digest_post
from bot.store import advice, case_files, digests
from bot.store.tables import Case, Server

if TYPE_CHECKING:
    from bot.client import Upstander


async def draw_case(bot: "Upstander", server: Server, case_id: int, *, hurried: bool = False) -> Post:
    """Draw a case as it stands now."""
    async with bot.db.read() as session:
        file = await case_files.load(session, await session.get_one(Case, case_id))
    flagged = (item for item in file.evidence if item.text and item.category and item.model == bot.scorer.detector.name)
    worst = max(flagged, key=lambda item: item.score or 0, default=None)
    text = worst.text if worst and file.case.status == "open" else None
    # Explaining one message costs as much as scoring dozens. But a long one needs its words to pick the part to show.
    words = await bot.scorer.explain(server, text) if text and (not hurried or len(text) > MESSAGE_CHARS) else []
    return case_card(file, words, bot.pile_ons.size(case_id, session.now))


async def draw_digest(bot: "Upstander", server: Server, start: datetime, end: datetime, *, in_dm: bool = False) -> Post:
    """Draw a period's digest. Advice comes with a button that changes settings, so DMs go without."""
    detector = bot.scorer.detector
    async with bot.db.read() as session:
        digest = await digests.gather(session, server.id, start, end)
        suggestion = None if in_dm else await advice.advise(session, server, detector.name, detector.thresholds)
    chart = await asyncio.to_thread(category_chart, digest) if digest.current.total else None
    return digest_post(server, digest, chart, suggestion)
