"""Distil the encoder into the papers' Transformer, which then clears plainly harmless messages for it."""

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from models.batching import predict
from models.encoding import Encoding
from models.networks import Encoder, Transformer
from models.networks.transformer import WIDTH
from models.outputs import ABUSE_OUTPUTS, either
from models.verdicts import CATEGORIES
from training.chat.corpus import Corpus, Row
from training.chat.development import BySet
from training.chat.mixing import short_rows
from training.chat.recipe import Screen
from training.progress import progress_bar

_ROWS_AT_A_TIME = 2048
_DROPOUT = 0.1


class _FromBase(nn.Module):
    """Add a learned projection of the base's word vectors, so that a word never trained on still means something."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = nn.Buffer(vectors - vectors.mean(0), persistent=False)
        self.projection = nn.Linear(vectors.shape[1], WIDTH, bias=False)

    def forward(self, own: Tensor) -> Tensor:
        projected: Tensor = self.projection(self.vectors)
        # Scaled down, a word's own part learns slowly, and a rare word cannot be memorised from one row.
        return projected + 0.2 * own


def start_screen(encoder: Encoder) -> Transformer:
    """Make a screen that reads the encoder's tokens and gives the encoder's outputs."""
    screen = Transformer(encoder.head.out_features, encoder.tokens.num_embeddings, _DROPOUT)
    parametrize.register_parametrization(screen.words, "weight", _FromBase(encoder.tokens.weight.detach().cpu()))
    return screen


def finish_screen(screen: Transformer) -> None:
    """Fold the projection into an ordinary table of word vectors."""
    parametrize.remove_parametrizations(screen.words, "weight")


def taught_corpus(settings: Screen, corpus: Corpus, encoder: Encoder, encoding: Encoding) -> Corpus:
    """Relabel the taught sources' harmless rows with the encoder's doubt. Abuse keeps its label."""
    train = dict(corpus.train)
    with progress_bar() as bar:
        for name in bar.track(settings.taught, description="Distilling"):
            rows = short_rows(corpus.train[name], encoding, settings.mix[name].max_tokens)
            harmless = [row.text for row in rows if not row.abusive]
            train[name] = [row for row in rows if row.abusive]
            for start in range(0, len(harmless), _ROWS_AT_A_TIME):
                texts = harmless[start : start + _ROWS_AT_A_TIME]
                logits = predict(encoder, encoding.encode(texts))
                doubts, categories = either(logits).sigmoid().tolist(), logits[:, ABUSE_OUTPUTS:].argmax(1).tolist()
                train[name] += (
                    Row(text, either=doubt, category=CATEGORIES[category] if doubt >= 0.5 else None)
                    for text, doubt, category in zip(texts, doubts, categories, strict=True)
                )
    return Corpus(train, corpus.development)


def choose_gate(screen_odds: BySet, caught: BySet, max_loss: float, ceiling: float) -> float:
    """Return the highest gate that clears at most `max_loss`, or one row, of what the encoder catches in each set."""
    gate = ceiling
    for name, odds in screen_odds.items():
        ranked = odds[caught[name]].sort().values
        allowed = max(1, int(max_loss * len(ranked)))
        if len(ranked) > allowed:
            gate = min(gate, float(ranked[allowed]))
    return gate


def overstatement(screen_odds: BySet, encoder_odds: BySet, passed: BySet) -> float:
    """Return by how much the screen's log-odds exceed the encoder's, on average, on the rows that it clears."""
    gaps = torch.cat([(odds - encoder_odds[name])[~passed[name]] for name, odds in screen_odds.items()])
    return float(gaps.mean().nan_to_num().clamp(min=0))


def through_gate(screen_odds: BySet, encoder_odds: BySet, passed: BySet, offset: float) -> BySet:
    """Return the log-odds that the two networks give together."""
    return {name: torch.where(passed[name], encoder_odds[name], odds - offset) for name, odds in screen_odds.items()}
