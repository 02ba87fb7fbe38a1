"""Find the harmless rows that a network most nearly flags."""

import math

import torch
from torch import Tensor, nn

from models.batching import predict
from models.encoding import Encoding
from models.outputs import either
from training.chat.corpus import Corpus, Row
from training.chat.mixing import short_rows
from training.chat.recipe import Mix


def with_hardest(stage: Mix, corpus: Corpus, network: nn.Module, encoding: Encoding) -> Corpus:
    """Thin the harmless rows of each source that asks for it. Most chat is too plainly harmless to teach anything."""
    train = dict(corpus.train)
    for name, portion in stage.mix.items():
        if portion.hardest is not None:
            abusive, harmless, odds = doubt_harmless(corpus.train[name], portion.max_tokens, network, encoding)
            kept = odds.topk(math.ceil(portion.hardest * len(harmless))).indices
            train[name] = abusive + [harmless[at] for at in sorted(kept.tolist())]
    return Corpus(train, corpus.development)


def doubt_harmless(
    rows: list[Row], max_tokens: int, network: nn.Module, encoding: Encoding
) -> tuple[list[Row], list[Row], Tensor]:
    """Return the short rows that are abusive, those that are harmless, and the network's log-odds for the latter."""
    rows = short_rows(rows, encoding, max_tokens)
    harmless = [row for row in rows if not row.abusive]
    inputs = encoding.encode([row.text for row in harmless])
    odds = either(predict(network.eval(), inputs)) if inputs else torch.zeros(0)
    return [row for row in rows if row.abusive], harmless, odds
