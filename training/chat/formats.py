"""Read each kind of source file, as its authors publish it, into texts with their labels' meanings."""

import csv
import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from training.chat.recipe import Source

# Each data set's own marks for names and links would tell the model which set a row came from.
_PLACEHOLDER = re.compile(r"\[(?:USER|URL|linebreak)\]|<(?:user|number|percent|date|time|money|url)>|@user\b|\bURL\b")
_STAND_INS = {"[NAME]": "Sam", "[RELIGION]": "religious", "&amp;": "&", "&gt;": ">", "&lt;": "<"}
_IRC_MESSAGE = re.compile(r"\[\d\d:\d\d\] <[^>]+> (.+)")


@dataclass(frozen=True)
class Judgement:
    text: str
    meanings: frozenset[str]
    # Rows with one group fall on the same side of the split. Without one, the text is its own group.
    group: str = ""


def read_judgements(path: Path, source: Source) -> Iterator[Judgement]:
    """Yield a file's rows. A text that several people judged comes once for each."""
    readers = {"table": _table, "pairs": _pairs, "convabuse": _convabuse, "topical-chat": _topical_chat, "irc": _irc}
    return readers[source.format](path, source)


def _rows(path: Path, **options: Any) -> list[dict[str, str]]:
    separator = "\t" if ".tsv" in path.suffixes else ","
    rows: list[dict[str, str]] = (
        pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False, **options).fillna("").to_dict("records")
    )
    return rows


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode(errors="replace")


def _table(path: Path, source: Source) -> Iterator[Judgement]:
    for row in _rows(path, names=source.header, quoting=csv.QUOTE_NONE if source.bundled else csv.QUOTE_MINIMAL):
        meanings: set[str] = {source.every_row} if source.every_row else set()
        for meaning, columns in source.labels.items():
            for column, values in columns.items():
                # A cell may list several labels.
                if any(label.strip(" []'") in values for label in row.get(column, "").split(",")):
                    meanings.add(meaning)
        text = source.remove.sub(" ", row[source.text]) if source.remove else row[source.text]
        text = _PLACEHOLDER.sub(" ", text)
        for mark, stand_in in _STAND_INS.items():
            text = text.replace(mark, stand_in)
        yield Judgement(text, frozenset(meanings))


def _pairs(path: Path, source: Source) -> Iterator[Judgement]:
    for row in _rows(path, quoting=csv.QUOTE_NONE):
        group = row["abusive"] or row["harmless"]
        if row["abusive"]:
            yield Judgement(row["abusive"], frozenset({"abusive", row["category"]}), group)
        if row["harmless"]:
            yield Judgement(row["harmless"], frozenset({"harmless"}), group)


def _convabuse(path: Path, source: Source) -> Iterator[Judgement]:
    for row in _rows(path):
        for column, votes in row.items():
            _, is_vote, severity = column.partition("_is_abuse.")
            if is_vote:
                meaning = "abusive" if severity.startswith("-") else "harmless"
                yield from [Judgement(row["user"], frozenset({meaning}))] * votes.count("1")


def _topical_chat(path: Path, source: Source) -> Iterator[Judgement]:
    for name, conversation in json.loads(_read_text(path)).items():
        for turn in conversation["content"]:
            yield Judgement(turn["message"], frozenset({"harmless"}), name)


def _irc(path: Path, source: Source) -> Iterator[Judgement]:
    for message in _IRC_MESSAGE.findall(_read_text(path)):
        yield Judgement(message, frozenset({"harmless"}))
