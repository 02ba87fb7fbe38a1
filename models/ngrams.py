"""A linear model over runs of two to five characters. It reads the misspellings that shred a tokenizer's words."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# Saved weights depend on all four.
_BUCKET_BITS = 18
_LONGEST = 5
_ROLL, _SCATTER = np.uint32(16_777_619), np.uint32(2_654_435_761)

BUCKETS = 2**_BUCKET_BITS


class Ngrams(nn.Module):
    """Its log-odds are added to a network's. It always runs on the CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(BUCKETS), requires_grad=False)
        self.rarity = nn.Parameter(torch.ones(BUCKETS), requires_grad=False)

    def forward(self, texts: Sequence[str]) -> Tensor:
        rows, buckets = hash_ngrams(texts)
        shares = self.weights.numpy()[buckets] * self.values(rows, buckets)
        return torch.from_numpy(np.bincount(rows, shares, len(texts))).float()

    def values(self, rows: NDArray[np.intp], buckets: NDArray[np.intp]) -> NDArray[np.float64]:
        """Weigh each n-gram by its rarity, scaled so that a long text counts for no more than a short one."""
        rarity = self.rarity.numpy()[buckets]
        values: NDArray[np.float64] = rarity / np.sqrt(np.bincount(rows, rarity**2))[rows]
        return values


def hash_ngrams(texts: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return, for every n-gram of the cleaned texts, its text's number and its bucket."""
    encoded = [f" {text} ".encode() for text in texts]
    codes = np.frombuffer(b"".join(encoded), np.uint8).astype(np.uint32)
    owners = np.repeat(np.arange(len(texts)), list(map(len, encoded)))
    hashes, rows, buckets = codes, [], []
    for reach in range(1, _LONGEST):
        hashes = hashes[:-1] * _ROLL + codes[reach:]
        in_one_text = owners[:-reach] == owners[reach:]
        rows.append(owners[reach:][in_one_text])
        buckets.append((hashes[in_one_text] * _SCATTER) >> (32 - _BUCKET_BITS))
    return np.concatenate(rows), np.concatenate(buckets).astype(np.intp)
