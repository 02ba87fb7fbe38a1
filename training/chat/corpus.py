"""Merge each source's judgements into rows, and hold some of them out for development."""

import math
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from models.cleaning import visible_text
from models.errors import DataError
from models.verdicts import CATEGORIES
from training.chat.formats import Judgement, read_judgements
from training.chat.recipe import Recipe, Source
from training.chat.relabelling import relabel


@dataclass(frozen=True)
class Row:
    """A cleaned text with the share of votes for each question, or NaN where its source does not ask it."""

    text: str
    hate: float = math.nan
    personal: float = math.nan
    either: float = math.nan
    category: str | None = None

    @property
    def abusive(self) -> bool:
        return any(share >= 0.5 for share in (self.hate, self.personal, self.either))


@dataclass(frozen=True)
class Corpus:
    train: dict[str, list[Row]]
    development: dict[str, list[Row]]


def read_corpus(recipe: Recipe, data: Path, recipe_folder: Path, known_words: Container[str]) -> Corpus:
    """Read every source. No cleaned text is left in both the training and the development rows."""
    train: dict[str, list[Row]] = {name: [] for name in recipe.sources}
    development: dict[str, list[Row]] = {name: [] for name in recipe.sources}
    for name, source in recipe.sources.items():
        by_text: dict[str, list[Judgement]] = defaultdict(list)
        found = _judgements(name, source, recipe_folder if source.bundled else data)
        for judgement in relabel(found, recipe_folder / source.relabel) if source.relabel else found:
            if "skip" not in judgement.meanings and (text := visible_text(judgement.text, known_words)):
                by_text[text].append(judgement)
        for text, judgements in by_text.items():
            row = _merge(text, judgements)
            if row and not (source.english_abuse_only and row.abusive and not judgements[0].text.isascii()):
                # A hash, unlike a shuffle, keeps each row on its side when other rows are added.
                held_out = zlib.crc32((judgements[0].group or text).encode()) / 2**32 < source.development_share
                (development if held_out else train)[name].append(row)
        if not train[name]:
            raise DataError(f"The source {name} has no labelled rows. Check its files and its labels in the recipe.")
    return _without_overlap(recipe, train, development)


def _without_overlap(recipe: Recipe, train: dict[str, list[Row]], development: dict[str, list[Row]]) -> Corpus:
    # Bundled rows give way to published ones, so that writing more never changes a stage that does not read them.
    published = {row.text for name, rows in train.items() if not recipe.sources[name].bundled for row in rows}
    development = {
        name: [row for row in rows if not (recipe.sources[name].bundled and row.text in published)]
        for name, rows in development.items()
    }
    reserved = {row.text for rows in development.values() for row in rows}
    return Corpus(
        {name: [row for row in rows if row.text not in reserved] for name, rows in train.items()}, development
    )


def _judgements(name: str, source: Source, folder: Path) -> Iterator[Judgement]:
    for pattern in source.files:
        # Published files are read gzipped or not.
        paths = sorted(folder.glob(pattern)) or sorted(folder.glob(pattern + ".gz"))
        if not paths:
            raise DataError(f"The source {name} needs {folder / pattern}. docs/training.md says where to get it.")
        for path in paths:
            try:
                yield from read_judgements(path, source)
            except (OSError, EOFError, ValueError, KeyError) as error:
                raise DataError(f"{path} is not laid out as the source {name} expects: {error!r}") from error


def _merge(text: str, judgements: list[Judgement]) -> Row | None:
    def share(yes: str, no: str) -> float:
        votes = [yes in judgement.meanings for judgement in judgements if judgement.meanings & {yes, no}]
        return fmean(votes) if votes else math.nan

    shares = share("hate", "not_hate"), share("personal", "not_personal"), share("abusive", "harmless")
    if all(map(math.isnan, shares)):
        return None
    categories = {meaning for judgement in judgements for meaning in judgement.meanings if meaning in CATEGORIES}
    has_category = len(categories) == 1 and Row(text, *shares).abusive
    return Row(text, *shares, categories.pop() if has_category else None)
