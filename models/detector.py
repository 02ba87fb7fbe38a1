"""Judge raw Discord text with a saved model."""

import math
import string
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from models.batching import predict
from models.outputs import abuse_odds, best_categories, odds_at_gate
from models.saved import Model
from models.verdicts import Score, Sensitivity, Verdict
from models.windows import split_windows

_NOTHING_TO_READ = Score(0.0, "other")
# The screen is so small that the cost of a call, not of its padding, is what counts.
_SCREEN_TOKEN_BUDGET = 8192

_EXPLAINING_WORDS = 5
_EXPLAINING_TOKEN_BUDGET = 160
# A word is shown if leaving it out matters at least this much, as a share of what the strongest word does.
_EXPLAINING_SHARE = 0.25


class Detector:
    """A model on its device. Get one from `models.load`, and call it from one thread at a time."""

    def __init__(self, model: Model, name: str, device: torch.device) -> None:
        self.name = name
        self.device: str = device.type
        self.warning: str | None = model.manifest.warning
        self.thresholds: Mapping[Sensitivity, float] = model.manifest.thresholds
        self._model = model
        for network in filter(None, (model.network, model.screen)):
            network.to(device, torch.float16 if device.type == "cuda" else torch.float32)
            # The first call loads kernels and tables, which the first message should not wait for.
            predict(network, model.encoding.encode([model.encoding.clean("wаrming up 🙂"), "and a second row"]))

    def score(self, texts: Sequence[str]) -> list[Score]:
        """Score each text. A long one gets the score of its worst window, less an allowance for having many."""
        if isinstance(texts, str):
            raise TypeError("Pass a list of texts, not one text.")
        windows = [split_windows(self._model.encoding.clean(text)) for text in texts]
        judged = self._judge([window for parts in windows for window in parts])
        calibration = self._model.manifest.calibration
        scores = []
        for parts in windows:
            if not parts:
                scores.append(_NOTHING_TO_READ)
                continue
            odds, category = max(judged[window] for window in parts)
            odds = calibration.scale * odds + calibration.shift - calibration.length_penalty * math.log(len(parts))
            scores.append(Score((1 + math.tanh(odds / 2)) / 2, category))  # the logistic, without overflow
        return scores

    def classify(self, texts: Sequence[str], sensitivity: Sensitivity = "normal") -> list[Verdict]:
        """Say of each text whether its score reaches the sensitivity's threshold."""
        if sensitivity not in self.thresholds:
            raise ValueError(f"The sensitivity must be low, normal or high, not {sensitivity!r}.")
        verdicts = []
        for text, scored in zip(texts, self.score(texts), strict=True):
            flagged = scored.score >= self.thresholds[sensitivity]
            verdicts.append(Verdict(text, flagged, scored.score, scored.category if flagged else None))
        return verdicts

    def explain(self, text: str) -> list[str]:
        """Return up to five words, as read and in their order, whose removal lowers the score most."""
        windows = split_windows(self._model.encoding.clean(text))
        if not windows:
            return []
        if len(windows) > 1:
            judged = self._judge(windows)
            windows.sort(key=judged.__getitem__, reverse=True)
        parts = windows[0].split()
        words = list(dict.fromkeys(filter(None, map(_bare, parts))))
        tried = words
        if self._model.screen:
            # Each word tried costs a pass through the main network, so the screen proposes the likeliest.
            [(ids, *_)] = self._model.encoding.encode(windows[:1])
            affordable = max(3, _EXPLAINING_TOKEN_BUDGET // len(ids))
            tried = _strongest(self._drops(self._model.screen, parts, words), affordable)
        shown = _strongest(self._drops(self._model.network, parts, tried), _EXPLAINING_WORDS)
        return [word for word in words if word in shown]

    def _judge(self, windows: list[str]) -> dict[str, tuple[float, str]]:
        """Return each window's log-odds and category."""
        distinct = list(dict.fromkeys(windows))
        if not distinct:
            return {}
        odds, logits = self._cascade(distinct)
        categories = best_categories(logits, self._model.manifest)
        return dict(zip(distinct, zip(odds.tolist(), categories, strict=True), strict=True))

    def _cascade(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        """Return each text's log-odds and logits: the screen's if it clears the text, or else the main network's."""
        model, settings = self._model, self._model.manifest.screen
        rows, spelled = model.encoding.encode(texts), self._ngram_odds(texts)
        if model.screen is None or settings is None:
            logits = predict(model.network, rows)
            return abuse_odds(logits, model.manifest) + spelled, logits
        logits = predict(model.screen, rows, _SCREEN_TOKEN_BUDGET)
        cleared = odds_at_gate(abuse_odds(logits, model.manifest) + spelled, rows, settings.short_bonus) < settings.gate
        if unsure := (~cleared).nonzero().flatten().tolist():
            logits[unsure] = predict(model.network, [rows[row] for row in unsure])
        return abuse_odds(logits, model.manifest) + spelled - settings.offset * cleared, logits

    def _ngram_odds(self, texts: list[str]) -> Tensor:
        return self._model.ngrams(texts) if self._model.ngrams else torch.zeros(len(texts))

    def _drops(self, network: nn.Module, parts: list[str], words: list[str]) -> dict[str, float]:
        """Return how far the log-odds fall without each word, the furthest first."""
        texts = [" ".join(part for part in parts if _bare(part) != word) for word in (None, *words)]
        logits = predict(network, self._model.encoding.encode(texts))
        whole, *without = (abuse_odds(logits, self._model.manifest) + self._ngram_odds(texts)).tolist()
        return {word: whole - odds for odds, word in sorted(zip(without, words, strict=True))}


def _bare(part: str) -> str:
    return part.strip(string.punctuation)


def _strongest(drops: dict[str, float], most: int) -> list[str]:
    """Return the first of the words, and those after it that matter nearly as much."""
    first = next(iter(drops.values()), 0)
    return [word for word, drop in drops.items() if drop >= min(first, _EXPLAINING_SHARE * first)][:most]
