"""The recipe file: which sources, what their labels mean, and how to train on them."""

import math
import re
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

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
Variation = Literal["typing", "slips", "haste", "strangers", "context", "groups", "quoted", "names", "emotes"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Source(_Section):
    files: list[str]
    # Whether the files lie beside the recipe instead of under --data.
    bundled: bool = False
    format: Literal["table", "pairs", "convabuse", "topical-chat", "irc", "conda", "scenes", "told-br"] = "table"
    header: list[str] | None = None
    text: str = "text"
    # What matches is taken out of each text of a table.
    remove: re.Pattern[str] | None = None
    # For each meaning, the columns and the values in them that carry it.
    labels: dict[Meaning, dict[str, list[str]]] = {}
    every_row: Meaning | None = None
    # A file beside the recipe, whose labels replace the source's. Rows that it does not list are left out.
    relabel: str | None = None
    # A file beside the recipe that lists rows to leave out.
    leave_out: str | None = None
    # Whether its rows are known to hold no digs, pressing or pleas to stop.
    calm: bool = False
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
    # If given, only this share of the harmless rows is read: those that the network doubts most as the stage begins.
    hardest: float | None = Field(None, gt=0, le=1)


class Mix(_Section):
    # The sources whose harmless rows the "context" variation adds to others.
    small_talk: list[str] = []
    mix: dict[str, Portion]


class Stage(Mix):
    learning_rate: PositiveFloat
    final_rate: float = Field(0, ge=0, le=1)
    batch_size: PositiveInt


class EncoderStage(Stage):
    # This many of the lowest layers are left as they are, which makes training faster.
    frozen_layers: int = Field(0, ge=0)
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
    taught: list[str] = []
    # The largest share of the encoder's catches, in any development set, that the screen may clear.
    max_loss: float = Field(ge=0, lt=1)
    # The gate is then lowered by these log-odds, since a few dozen catches show only roughly where it is safe.
    margin: NonNegativeFloat = 0
    # How much more readily a short text is passed on.
    short_bonus: NonNegativeFloat = 0
    # If given, the gate is raised until the screen passes on at most this share of the tokens of the calm sets.
    max_passed: float | None = Field(None, gt=0, le=1)


class Judge(_Section):
    # The sources of written scenes, and of real conversations that are taken as harmless.
    scenes: list[str] = Field(min_length=1)
    harmless: list[str] = []
    # About how many lines of each real source are read.
    harmless_lines: PositiveInt = 9000
    # The sources whose abusive rows are plain abuse wherever they are said.
    plain_abuse: list[str] = []
    # How many times each scene is retold, with other pauses, replies and bystanders.
    tellings: PositiveInt
    # The share of the calm sets' tokens that the encoder reads only because they may be tense.
    max_passed: float = Field(gt=0, le=1)
    # For each sensitivity, the share of held-out friendly scenes that may be shown.
    bothered: dict[Sensitivity, float]


class Shared(_Section):
    """What a recipe takes from another in the same folder."""

    recipe: str = Field(pattern=r"^[^/\\]+$")
    sources: list[str] = []
    # Whole top-level keys or sections.
    keys: list[str] = []


class Recipe(_Section):
    base: str
    rank: PositiveInt
    seed: int = 0
    length_penalty: float = Field(0, ge=0)
    # A file beside the recipe that gives the kinds of published rows.
    kinds: str | None = None
    # The development sets of ordinary chat, on which the screen's cost and the grave signals' false alarms are counted.
    calm_sets: list[str] = []
    grave_false_alarms: float = Field(0, ge=0, lt=1)
    # The least log-odds of a text that reaches the threshold of a kind that is often politely worded.
    kind_odds: float | None = None
    sources: dict[str, Source]
    stages: list[EncoderStage] = Field(min_length=1)
    ngrams: NgramMix | None = None
    screen: Screen | None = None
    judge: Judge | None = None
    # For each sensitivity, the highest false-alarm rate allowed on each named development set.
    false_alarms: dict[Sensitivity, dict[str, float]]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        stages = [*self.stages, *filter(None, [self.ngrams, self.screen])]
        sets = {source.development_set or name for name, source in self.sources.items()}
        unknown = {name for stage in stages for name in (*stage.mix, *stage.small_talk)} - set(self.sources)
        unknown |= {name for rates in self.false_alarms.values() for name in rates} - sets
        unknown |= set(self.calm_sets) - sets
        if self.judge:
            unknown |= {*self.judge.scenes, *self.judge.harmless, *self.judge.plain_abuse} - set(self.sources)
            if not (self.calm_sets and set(self.judge.bothered) == set(SENSITIVITIES)):
                raise ValueError("a judge needs calm_sets, and a share bothered for low, normal and high")
        if unknown:
            raise ValueError(f"no source or development set is called {', '.join(sorted(unknown))}")
        for number, stage in enumerate(self.stages, 1):
            if stage.blend and (len(stage.blend) != number or not math.isclose(sum(stage.blend), 1)):
                raise ValueError(f"the blend of stage {number} needs a share for each stage so far, adding up to 1")
            if stage.corrects_ngrams is not None and not self.ngrams:
                raise ValueError(f"stage {number} corrects the n-grams, so the recipe needs an ngrams section")
        if any(part.hardest for mix in (self.ngrams, self.screen) if mix for part in mix.mix.values()):
            raise ValueError("only a stage can pick its hardest rows: the n-grams and the screen start untrained")
        if self.screen and self.screen.max_passed and not self.calm_sets:
            raise ValueError("the screen's max_passed needs calm_sets")
        if self.screen and not set(self.screen.taught) <= set(self.screen.mix):
            raise ValueError("each source that the screen is taught must be in its mix")
        if not all(self.false_alarms.get(sensitivity) for sensitivity in SENSITIVITIES):
            raise ValueError("false_alarms needs a rate for each of low, normal and high")
        return self


def read_recipe(path: Path) -> Recipe:
    """Read and check a recipe."""
    try:
        return Recipe.model_validate(_with_shared(path))
    except ValidationError as error:
        first = error.errors()[0]
        raise DataError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read the recipe {path}: {error}") from error


def _with_shared(path: Path) -> dict[str, Any]:
    own = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if "shared" not in own:
        return own
    shared = Shared.model_validate(own.pop("shared"))
    other = tomllib.loads(path.with_name(shared.recipe).read_text(encoding="utf-8-sig"))
    sources = other.get("sources", {})
    if missing := (set(shared.keys) - set(other)) | (set(shared.sources) - set(sources)):
        raise ValueError(f"{shared.recipe} has no {', '.join(sorted(missing))}")
    taken = {name: source for name, source in sources.items() if name in shared.sources}
    return {key: other[key] for key in shared.keys} | own | {"sources": taken | own.get("sources", {})}
