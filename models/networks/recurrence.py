"""Train a bidirectional LSTM over packed sequences on a CPU, with the result of torch's own and less work.

Torch's builds the whole gradient of its recurrent weights at every step, however few rows are left. Here that gradient
is one product at the end, and the two directions step together.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence


class _DeferredGradient(torch.autograd.Function):
    """Pass the gates through. Their gradient, times the outputs that fed them, is the recurrent weights'."""

    @staticmethod
    def forward(ctx: Any, gates: Tensor, recurrent: Tensor, fed: list[Tensor]) -> Tensor:
        ctx.fed = fed
        return gates.view_as(gates)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        return gradient, gradient.mT @ torch.cat(ctx.fed, dim=1), None


def run_both_ways(lstm: nn.LSTM, sequence: PackedSequence) -> tuple[PackedSequence, Tensor]:
    """Return every step's output, and each direction's last, as `lstm(sequence)` would."""
    weights = dict(lstm.named_parameters())
    mirrored, ends = _mirrored_and_last_places(sequence.batch_sizes)
    directions = {"l0": sequence.data, "l0_reverse": sequence.data[mirrored]}
    from_inputs = torch.stack(
        [
            F.linear(x, weights[f"weight_ih_{name}"], weights[f"bias_ih_{name}"] + weights[f"bias_hh_{name}"])
            for name, x in directions.items()
        ]
    )
    recurrent = torch.stack([weights[f"weight_hh_{name}"] for name in directions])
    fed: list[Tensor] = []
    from_inputs = _DeferredGradient.apply(from_inputs, recurrent, fed)  # type: ignore[no-untyped-call]

    sizes = sequence.batch_sizes.tolist()
    output = cell = from_inputs.new_zeros(2, sizes[0], lstm.hidden_size)
    outputs = []
    for rows, gates in zip(sizes, torch.split(from_inputs, sizes, dim=1), strict=True):
        fed.append(output[:, :rows].detach())
        enter, forget, candidate, leave = gates.baddbmm(output[:, :rows], recurrent.detach().mT).chunk(4, dim=2)
        cell = forget.sigmoid() * cell[:, :rows] + enter.sigmoid() * candidate.tanh()
        output = leave.sigmoid() * cell.tanh()
        outputs.append(output)
    both = torch.cat(outputs, dim=1)
    steps = sequence._replace(data=torch.cat([both[0], both[1][mirrored]], dim=1))
    return steps, both[:, ends[sequence.unsorted_indices]]


def _mirrored_and_last_places(batch_sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Return where each packed step lies when its row is read backwards, and where each row ends."""
    present = torch.arange(int(batch_sizes[0])) < batch_sizes[:, None]
    step, row = present.nonzero(as_tuple=True)
    starts, last = batch_sizes.cumsum(0) - batch_sizes, present.sum(0) - 1
    return starts[last[row] - step] + row, starts[last] + torch.arange(len(last))
