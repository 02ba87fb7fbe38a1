"""Give published rows our own labels, which are kept by a digest of each text so that no text is copied."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from models.errors import DataError
from training.chat.formats import Judgement

# A borderline row counts as a vote each way.
_VOTES = {"abusive": ["abusive"], "borderline": ["abusive", "harmless"], "harmless": ["harmless"]}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def relabel(judgements: Iterable[Judgement], path: Path) -> Iterator[Judgement]:
    """Keep only the rows that the file lists, with its labels in place of their own."""
    try:
        lines = filter(None, map(str.split, path.read_text(encoding="utf-8-sig").splitlines()))
        votes = {key: _VOTES[label] for key, label in lines}
    except (OSError, ValueError, KeyError) as error:
        raise DataError(f"Each line of {path} must be a digest and one of {', '.join(_VOTES)}: {error!r}") from error
    for judgement in judgements:
        for vote in votes.get(digest(judgement.text), ()):
            yield Judgement(judgement.text, frozenset({vote}), judgement.group)
