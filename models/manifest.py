"""The description of a saved model. A released field keeps its meaning in every later format."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from models import cleaning
from models.verdicts import CATEGORIES, SENSITIVITIES, Sensitivity

FORMAT = 3
# Formats 1 and 2 have no `short_bonus`, and format 1 no n-gram model. They are otherwise the same.
READABLE_FORMATS = (1, 2, FORMAT)

Probability = Annotated[float, Field(ge=0, le=1)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class BaseReference(_Part):
    name: str
    fingerprint: str


class Screen(_Part):
    """A small Transformer with the same inputs and outputs as the main network, which it spares most messages."""

    sizes: dict[str, int]
    # The main network judges a text only if the screen gives it at least these log-odds.
    gate: float
    # A short text costs the main network little, so it counts for more at the gate: see `odds_at_gate`.
    short_bonus: float = Field(default=0, ge=0)
    # Trained to be suspicious, the screen overstates. This is taken off the log-odds of what it clears.
    offset: float = Field(default=0, ge=0)


class Calibration(_Part):
    """A score's log-odds are scale * the network's + shift - length_penalty * ln(windows)."""

    scale: float = Field(default=1, gt=0)
    shift: float = 0
    length_penalty: float = Field(default=0, ge=0)


class Manifest(_Part):
    format: int = FORMAT
    cleaning: int = cleaning.VERSION
    architecture: Literal["char-cnn", "glove-bilstm", "res-cnn-bilstm", "transformer", "encoder"]
    # The network's constructor takes these.
    sizes: dict[str, int]
    base: BaseReference | None = None
    screen: Screen | None = None
    # Whether an n-gram model's log-odds are added to the network's and to the screen's.
    ngrams: bool = False
    # "classes": one output for each label. "abuse": hate, personal abuse, then one for each label.
    outputs: Literal["classes", "abuse"] = "classes"
    labels: list[str]
    harmless: list[str] = []
    # A label that is neither harmless nor listed here has the category "other".
    categories: dict[str, str] = {}
    calibration: Calibration = Calibration()
    thresholds: dict[Sensitivity, Probability]
    warning: str | None = None
    # SHA-256 of each weights file.
    checksums: dict[str, str] = {}

    @model_validator(mode="after")
    def _check_meaning(self) -> Self:
        if set(self.thresholds) != set(SENSITIVITIES):
            raise ValueError("each sensitivity needs a threshold")
        if not set(self.categories.values()) <= set(CATEGORIES):
            raise ValueError(f"a category must be one of {', '.join(CATEGORIES)}")
        if not set(self.harmless) < set(self.labels) or bool(self.harmless) != (self.outputs == "classes"):
            raise ValueError("some of the labels, but not all, must be harmless")
        if (self.base is None) == (self.architecture == "encoder"):
            raise ValueError("an encoder, and only an encoder, has a base")
        return self
