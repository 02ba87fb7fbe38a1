"""The papers' character network: six convolutions and four dense layers."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models.batching import batches_by_length

MAX_CHARACTERS = 1014
# What the convolutions and three poolings of three leave of those characters.
STEPS = 34
CHARACTERS_PER_STEP = 27
FILTERS = 256
# How far the convolutions reach to each side. A character nearer than this to the start is barely seen.
REACH = 48

_EMBEDDING_WIDTH = 69
_WIDTHS_AND_POOLING = ((7, True), (7, True), (3, False), (3, False), (3, False), (3, True))
_L2 = 1e-5
_CPU_CHARACTER_BUDGET = 4096


class Convolutions(nn.Module):
    """Give the result of convolving a text padded to 1,014 characters, without doing most of that work.

    Past the text, every layer sees and gives one constant vector. So the sequence here ends in a single copy of that
    vector, which each layer repeats only as far as its own window reaches.
    """

    def __init__(self, characters: int, margin: int = 0) -> None:
        super().__init__()
        self.margin = margin
        # Padding starts at zero in every layer. It fills most of the steps, and would otherwise drown the text.
        self.embedding = nn.Embedding(characters, _EMBEDDING_WIDTH, padding_idx=0)
        self.layers = nn.ModuleList(
            _for_relu(nn.Conv1d(FILTERS if index else _EMBEDDING_WIDTH, FILTERS, width))
            for index, (width, _) in enumerate(_WIDTHS_AND_POOLING)
        )

    def forward(self, ids: Tensor) -> Tensor:
        if not ids.is_cpu:
            return self._convolve(ids)
        # A shuffled batch is mostly padding, so rows of like length go together.
        lengths = (ids != 0).sum(1).tolist()
        groups = list(batches_by_length(lengths, _CPU_CHARACTER_BUDGET))
        parts = [self._convolve(ids[rows, : lengths[rows[-1]]]) for rows in groups]
        return torch.cat(parts)[torch.tensor([row for rows in groups for row in rows]).argsort()]

    def _convolve(self, ids: Tensor) -> Tensor:
        x: Tensor = self.embedding(F.pad(ids[:, : MAX_CHARACTERS - self.margin], (self.margin, 1))).transpose(1, 2)
        for layer, (width, pooled) in zip(self.layers, _WIDTHS_AND_POOLING, strict=True):
            x = F.relu(layer(_repeat_last(x, width - 1)))
            if pooled:
                x = F.max_pool1d(_repeat_last(x, 4), 3)
        return _repeat_last(x, STEPS)[:, :, :STEPS].transpose(1, 2)


class CharCnn(nn.Module):
    """`margin` is how much of the padding goes before the text."""

    def __init__(self, outputs: int, characters: int = 70, margin: int = 0) -> None:
        super().__init__()
        self.convolutions = Convolutions(characters, margin)
        self.first = nn.Linear(STEPS * FILTERS, 1024)
        self.second = nn.Linear(1024, 1024)
        self.dropout = nn.Dropout(0.5)
        self.head = nn.Sequential(nn.Linear(1024, 32), nn.ReLU(), nn.Linear(32, outputs))
        # L2 on the wide layers' activity and bias, from the latest batch. The training loop adds it to the loss.
        self.penalty = torch.zeros(())

    def forward(self, ids: Tensor) -> Tensor:
        first = F.relu(self.first(self.convolutions(ids).flatten(1)))
        second = F.relu(self.second(self.dropout(first)))
        if self.training:
            activity = torch.cat([first, second]).float().square().sum() / len(ids)
            self.penalty = _L2 * (activity + self.first.bias.square().sum() + self.second.bias.square().sum())
        logits: Tensor = self.head(self.dropout(second))
        return logits


def _repeat_last(x: Tensor, times: int) -> Tensor:
    return torch.cat([x, x[:, :, -1:].expand(-1, -1, times)], dim=2)


def _for_relu(layer: nn.Conv1d) -> nn.Conv1d:
    # Under torch's default the signal all but dies in six layers, and the first epoch learns little.
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer
