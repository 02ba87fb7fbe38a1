"""What a network's logits mean."""

from collections.abc import Sequence

import torch
from torch import Tensor

from models.batching import Encoded
from models.manifest import Manifest

# An "abuse" network's first two outputs are hate and personal abuse. One for each category follows.
ABUSE_OUTPUTS = 2
# Saved gates depend on this.
_SHORT_TOKENS = 32


def either(logits: Tensor) -> Tensor:
    """Return the log-odds that a text is hate, personal abuse or both, taking the two as independent."""
    hate, personal = logits[:, 0], logits[:, 1]
    return torch.stack([hate, personal, hate + personal]).logsumexp(0)


def abuse_odds(logits: Tensor, manifest: Manifest) -> Tensor:
    """Return each row's log-odds of being abusive, before calibration."""
    if manifest.outputs == "abuse":
        return either(logits)
    harmless = torch.tensor([label in manifest.harmless for label in manifest.labels])
    return logits[:, ~harmless].logsumexp(1) - logits[:, harmless].logsumexp(1)


def odds_at_gate(screen_odds: Tensor, rows: Sequence[Encoded], short_bonus: float) -> Tensor:
    """Raise the screen's log-odds by the bonus, times the logarithm of how many times too short each row is."""
    shortness = _SHORT_TOKENS / torch.tensor([len(row[-1]) for row in rows])
    return screen_odds + short_bonus * shortness.clamp(min=1).log()


def best_categories(logits: Tensor, manifest: Manifest) -> list[str]:
    """Return the category of each row's likeliest label that is not harmless."""
    harmless = torch.tensor([label in manifest.harmless for label in manifest.labels])
    likeliest = logits[:, -len(manifest.labels) :].masked_fill(harmless, -torch.inf).argmax(1)
    return [manifest.categories.get(manifest.labels[label], "other") for label in likeliest.tolist()]
