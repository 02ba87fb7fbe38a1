"""Distil the encoder into the papers' Transformer, which then clears plainly harmless messages for it."""

from collections.abc import Iterator
from dataclasses import replace

import torch
import torch.nn.functional as F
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
from training.chat.mixing import as_examples, category_loss, short_rows
from training.chat.recipe import Screen
from training.loop import Examples
from training.progress import progress_bar

_ROWS_AT_A_TIME = 2048
_IMITATION_WEIGHT = 0.3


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
    """Make a screen that reads the encoder's tokens and gives the encoder's outputs, and one more for the gate."""
    screen = Transformer(encoder.head.out_features + 1, encoder.tokens.num_embeddings, dropout=0)
    parametrize.register_parametrization(screen.words, "weight", _FromBase(encoder.tokens.weight.detach().cpu()))
    return screen


def finish_screen(screen: Transformer) -> None:
    """Fold the projection into an ordinary table of word vectors."""
    parametrize.remove_parametrizations(screen.words, "weight")


def taught_corpus(settings: Screen, corpus: Corpus, encoder: Encoder, encoding: Encoding) -> Corpus:
    """Give each row of the screen's mix the encoder's log-odds."""
    train = dict(corpus.train)
    with progress_bar() as bar:
        for name, portion in bar.track(settings.mix.items(), description="Distilling"):
            rows, train[name] = short_rows(corpus.train[name], encoding, portion.max_tokens), []
            for start in range(0, len(rows), _ROWS_AT_A_TIME):
                part = rows[start : start + _ROWS_AT_A_TIME]
                logits = predict(encoder, encoding.encode([row.text for row in part]))
                train[name] += _taught(part, logits, name in settings.taught)
    return Corpus(train, corpus.development)


def _taught(rows: list[Row], logits: Tensor, takes_doubt: bool) -> Iterator[Row]:
    """Abuse keeps its label. A harmless row may take on the encoder's doubt."""
    all_odds, categories = either(logits), logits[:, ABUSE_OUTPUTS:].argmax(1).tolist()
    doubts = (all_odds.sigmoid() * takes_doubt).tolist()
    for row, odds, doubt, category in zip(rows, all_odds.tolist(), doubts, categories, strict=True):
        if row.abusive or not doubt:
            yield replace(row, odds=odds)
        else:
            yield Row(row.text, either=doubt, category=CATEGORIES[category] if doubt >= 0.5 else None, odds=odds)


def screen_examples(rows: list[tuple[Row, float]], encoding: Encoding) -> Examples:
    """Encode weighted rows for `screen_objective`."""
    examples = as_examples(rows, encoding)
    odds = torch.tensor([row.odds for row, _ in rows])
    return Examples(examples.inputs, torch.column_stack([examples.targets, odds]))


def screen_objective(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The gate output learns the weighted labels. The others imitate the encoder, on every row alike."""
    doubt, category, weight, odds = targets[:, :3].nan_to_num().amax(1), *targets[:, 3:].T
    estimate, gate = logits[:, :-1], logits[:, -1]
    passing = F.binary_cross_entropy_with_logits(gate, doubt, reduction="none")
    imitating = F.smooth_l1_loss(either(estimate), odds.nan_to_num(), beta=2, reduction="none") * ~odds.isnan()
    losses = weight * passing + _IMITATION_WEIGHT * imitating + category_loss(estimate, category)
    return losses, (gate > 0) == (doubt >= 0.5)


def choose_gate(screen_odds: BySet, caught: BySet, max_loss: float, ceiling: float) -> float:
    """Return the highest gate that clears at most `max_loss`, or one row, of what the encoder catches in each set."""
    gate = ceiling
    for name, odds in screen_odds.items():
        ranked = odds[caught[name]].sort().values
        allowed = max(1, int(max_loss * len(ranked)))
        if len(ranked) > allowed:
            gate = min(gate, float(ranked[allowed]))
    return gate
