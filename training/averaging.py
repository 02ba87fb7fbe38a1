"""Averages of a network's weights over its training, which are steadier than the last step's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

# Early on the average covers only the latest tenth of the steps, so that it soon forgets the random start.
_EARLY_SHARE = 0.1


def blend(weights: Sequence[dict[str, Tensor]], shares: Sequence[float]) -> dict[str, Tensor]:
    """Average several copies of a network's weights, in the given proportions."""
    return {name: torch.stack([copy[name] for copy in weights], dim=-1) @ torch.tensor(shares) for name in weights[0]}


class MovingAverage:
    """With no `steps` it keeps nothing and changes nothing."""

    def __init__(self, parameters: Sequence[Tensor], steps: int | None, saved: list[Tensor] | None) -> None:
        self._parameters, self._steps = parameters if steps else [], steps or 1
        self.values = [value.detach().clone() for value in self._parameters]
        for value, earlier in zip(self.values, saved or [], strict=False):
            value.copy_(earlier)

    @torch.no_grad()
    def update(self, step: int) -> None:
        for value, parameter in zip(self.values, self._parameters, strict=True):
            value.lerp_(parameter, 1 / min(self._steps, 1 + _EARLY_SHARE * step))

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Give the network the averaged weights for a while."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        for value, parameter in zip(self.values, self._parameters, strict=True):
            live = parameter.clone()
            parameter.copy_(value)
            value.copy_(live)
