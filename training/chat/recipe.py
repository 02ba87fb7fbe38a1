"""The recipe file: which sources, what their labels mean, and how to train on them."""

import math
import re
import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from models.errors import DataError
from models.verdicts import SENSITIVITIES, Sensitivity

RECIPES = Path(__file__).parent.parent / "recipes"

Meaning = Literal[
    "hate", "not_hate", "personal", "not_personal", "abusive", "harmless", "skip",
    "age", "ethnicity", "gender", "religion", "other",
]  # fmt: skip
Variation = Literal["typing", "slips", "haste", "strangers", "context", "groups", "quoted"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Source(_Section):
    files: list[str]
    # Whether the files lie beside the recipe instead of under --data.
    bundled: bool = False
    format: Literal["table", "pairs", "convabuse", "topical-chat", "irc"] = "table"
    header: list[str] | None = None
    text: str = "text"
    # What matches is taken out of each text of a table.
    remove: re.Pattern[str] | None = None
    # For each meaning, the columns and the values in them that carry it.
    labels: dict[Meaning, dict[str, list[str]]] = {}
    every_row: Meaning | None = None
    # A file beside the recipe, whose labels replace the source's. Rows that it does not list are left out.
    relabel: str | None = None
    english_abuse_only: bool = False
    development_share: float = Field(0.04, ge=0, lt=1)
    # Sources that name the same set pool their held-out rows. By default each has a set of its own name.
    development_set: str | None = None


class Portion(_Section):
    """How much of a source one stage reads."""

    passes: PositiveFloat = 1
    max_tokens: PositiveInt = 64
    weight: PositiveFloat = 1
    abusive_weight: PositiveFloat = 1
    vary: list[Variation] = ["typing"]


class Mix(_Section):
    # The sources whose harmless rows the "context" variation adds to others.
    small_talk: list[str] = []
    mix: dict[str, Portion]


class Stage(Mix):
    learning_rate: PositiveFloat
    final_rate: float = Field(0, ge=0, le=1)
    batch_size: PositiveInt


class EncoderStage(Stage):
    # If given, the stage ends by averaging the weights that each stage so far ended with, in these proportions.
    blend: list[NonNegativeFloat] = []
    # If given, the encoder learns to make up for the n-grams on the sources that they were not fitted on: those rows
    # are scored with the n-grams' log-odds added, less this.
    corrects_ngrams: float | None = None


class NgramMix(Mix):
    # Its log-odds are multiplied by this before they are added to a network's.
    share: PositiveFloat
    regularisation: PositiveFloat


class Screen(Stage):
    # The sources whose harmless rows the encoder relabels.
    taught: list[str]
    # The largest share of the encoder's catches, in any development set, that the screen may clear.
    max_loss: float = Field(ge=0, lt=1)
    # The gate is then lowered by these log-odds, since a few dozen catches show only roughly where it is safe.
    margin: NonNegativeFloat = 0
    # How much more readily a short text is passed on.
    short_bonus: NonNegativeFloat = 0


class Recipe(_Section):
    base: str
    rank: PositiveInt
    seed: int = 0
    length_penalty: float = Field(0, ge=0)
    sources: dict[str, Source]
    stages: list[EncoderStage] = Field(min_length=1)
    ngrams: NgramMix | None = None
    screen: Screen | None = None
    # For each sensitivity, the highest false-alarm rate allowed on each named development set.
    false_alarms: dict[Sensitivity, dict[str, float]]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        stages = [*self.stages, *filter(None, [self.ngrams, self.screen])]
        sets = {source.development_set or name for name, source in self.sources.items()}
        unknown = {name for stage in stages for name in (*stage.mix, *stage.small_talk)} - set(self.sources)
        unknown |= {name for rates in self.false_alarms.values() for name in rates} - sets
        if unknown:
            raise ValueError(f"no source or development set is called {', '.join(sorted(unknown))}")
        for number, stage in enumerate(self.stages, 1):
            if stage.blend and (len(stage.blend) != number or not math.isclose(sum(stage.blend), 1)):
                raise ValueError(f"the blend of stage {number} needs a share for each stage so far, adding up to 1")
            if stage.corrects_ngrams is not None and not self.ngrams:
                raise ValueError(f"stage {number} corrects the n-grams, so the recipe needs an ngrams section")
        if self.screen and not set(self.screen.taught) <= set(self.screen.mix):
            raise ValueError("each source that the screen is taught must be in its mix")
        if not all(self.false_alarms.get(sensitivity) for sensitivity in SENSITIVITIES):
            raise ValueError("false_alarms needs a rate for each of low, normal and high")
        return self


def read_recipe(path: Path) -> Recipe:
    """Read and check a recipe."""
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise DataError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read the recipe {path}: {error}") from error
