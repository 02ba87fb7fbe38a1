"""Teach the small network that clears plainly harmless messages for the encoder, and choose its gate."""

from dataclasses import replace

import torch
from torch import Tensor

from models import manifest
from models.batching import predict
from models.cascade import ngram_odds, screen_doubt
from models.encoding import Encoding
from models.networks import Encoder
from models.outputs import TENSE_CUES, abuse_odds, either, odds_at_gate, signal_odds
from models.saved import Model
from training.chat.corpus import Corpus
from training.chat.development import BySet, DevelopmentSet
from training.chat.mining import doubt_harmless
from training.chat.recipe import Screen
from training.progress import progress_bar, say

WIDTH = 96
# About a dozen sentences. The screen has ranked them, so abuse that is buried in a long message is among them.
_MOST_TOKENS = 224
_ROWS_FOR_THE_OFFSET = 60


def taught_corpus(settings: Screen, corpus: Corpus, encoder: Encoder, encoding: Encoding) -> Corpus:
    """Relabel the taught sources' harmless rows with the encoder's doubt. Abuse keeps its label."""
    train = dict(corpus.train)
    with progress_bar() as bar:
        for name in bar.track(settings.taught, description="Distilling"):
            abusive, harmless, odds = doubt_harmless(train[name], settings.mix[name].max_tokens, encoder, encoding)
            doubts = zip(harmless, odds.sigmoid().tolist(), strict=True)
            train[name] = abusive + [replace(row, either=doubt) for row, doubt in doubts]
    return Corpus(train, corpus.development)


def describe_screen(
    model: Model, settings: Screen, sets: dict[str, DevelopmentSet], calm: list[str]
) -> manifest.Screen:
    """Choose the gate, and measure by how much the screen overstates."""
    assert model.screen is not None
    doubts, caught, gaps = {}, {}, []
    for name, part in sets.items():
        logits, spelled = predict(model.screen, part.inputs), ngram_odds(model, part.texts)
        doubts[name] = odds_at_gate(screen_doubt(logits, spelled, model.manifest), part.inputs, settings.short_bonus)
        # The encoder is slow, so it reads only the abuse and a few of the rest.
        read = part.abusive | (torch.arange(len(logits)) < _ROWS_FOR_THE_OFFSET)
        odds = torch.full((len(logits),), torch.nan)
        odds[read] = either(predict(model.network, [part.inputs[row] for row in read.nonzero().flatten().tolist()]))
        caught[name] = part.abusive & (odds + spelled > 0)
        gaps.append(abuse_odds(logits, model.manifest) - odds)
    gate = choose_gate(doubts, caught, settings.max_loss, ceiling=0) - settings.margin
    if settings.max_passed:
        gate = max(gate, gate_for_share({name: doubts[name] for name in calm}, sets, settings.max_passed))
    for name, doubt in doubts.items():
        lost = int((caught[name] & (doubt < gate)).sum())
        say(f"The screen passes on {(doubt >= gate).float().mean():.1%} of {name}, and loses {lost} of its catches.")
    cleared = torch.cat(list(doubts.values())) < gate
    return manifest.Screen(
        architecture="screen",
        sizes={"width": WIDTH},
        gate=gate,
        short_bonus=settings.short_bonus,
        offset=float(torch.cat(gaps)[cleared].nanmean().nan_to_num().clamp(min=0)),
        most_tokens=_MOST_TOKENS,
    )


def choose_gate(screen_odds: BySet, caught: BySet, max_loss: float, ceiling: float) -> float:
    """Return the highest gate that clears at most `max_loss`, or one row, of what the encoder catches in each set."""
    gate = ceiling
    for name, odds in screen_odds.items():
        ranked = odds[caught[name]].sort().values
        allowed = max(1, int(max_loss * len(ranked)))
        if len(ranked) > allowed:
            gate = min(gate, float(ranked[allowed]))
    return gate


def tension_gate(model: Model, calm: dict[str, DevelopmentSet], share: float) -> float:
    """Return the log-odds of tension that the screen gives to this share of the calm sets' tokens."""
    assert model.screen is not None
    logits = {name: predict(model.screen, part.inputs) for name, part in calm.items()}
    tension = {name: signal_odds(part, model.manifest, TENSE_CUES).amax(1) for name, part in logits.items()}
    return gate_for_share(tension, calm, share)


def gate_for_share(odds: BySet, sets: dict[str, DevelopmentSet], share: float) -> float:
    """Return the gate that passes on this share of the tokens of the rows that have odds."""
    lengths = torch.tensor([len(ids) for name in odds for (ids,) in sets[name].inputs])
    ranked: Tensor
    ranked, order = torch.cat(list(odds.values())).sort(descending=True)
    return float(ranked[lengths[order].cumsum(0) >= share * lengths.sum()][0])
