"""Follow a recipe from its sources to a saved model."""

import math
from dataclasses import replace
from pathlib import Path

import torch
from torch import nn

from models import manifest
from models.batching import predict
from models.errors import DataError
from models.ngrams import Ngrams
from models.outputs import ABUSE_OUTPUTS, either, odds_at_gate
from models.saved import Model, write_model
from models.verdicts import CATEGORIES
from training.averaging import blend
from training.chat import development, screen
from training.chat.corpus import Corpus, read_corpus
from training.chat.development import BySet
from training.chat.mixing import abuse_objective, as_examples, correcting_examples, draw
from training.chat.ngrams import fit_ngrams
from training.chat.recipe import EncoderStage, NgramMix, Screen, Stage, read_recipe
from training.job import Job
from training.loop import Examples, Settings, fit, trained_weights
from training.pretrained import start_encoder
from training.progress import is_first_process, say

_VALIDATION_ROWS_PER_SET = 100
_SORT_POOL = 40


def train_recipe(path: Path, data: Path, job: Job) -> None:
    """Fit the n-grams, train the encoder stage by stage, distil the screen, calibrate and save them."""
    run = RecipeRun(path, data, job)
    if run.recipe.ngrams:
        run.add_ngrams(run.recipe.ngrams)
    run.train_encoder()
    odds = run.development_odds(run.start.network)
    model = run.calibrated_model(odds)
    if run.recipe.screen:
        model, odds = run.add_screen(model, odds, run.recipe.screen)
    scores = development.calibrated(odds, model.manifest.calibration)
    say(development.describe(run.sets, scores, model.manifest.thresholds["normal"]))
    if is_first_process():
        write_model(model, job.out)


class RecipeRun:
    def __init__(self, path: Path, data: Path, job: Job) -> None:
        self.recipe, self.job = read_recipe(path), job
        self.seed = self.recipe.seed if job.seed is None else job.seed
        torch.manual_seed(self.seed)
        self.start = start_encoder(self.recipe.base, job.base, ABUSE_OUTPUTS + len(CATEGORIES), self.recipe.rank)
        self.encoding = self.start.encoding
        self.corpus = read_corpus(self.recipe, data, path.parent, self.encoding.known_words)
        self.sets = development.development_sets(self.recipe, self.corpus, self.encoding)
        self.ngrams: Ngrams | None = None
        # Found out now, not after the training.
        rated = {name for rates in self.recipe.false_alarms.values() for name in rates}
        if empty := {name for name in rated if name not in self.sets or self.sets[name].abusive.all()}:
            raise DataError(f"{min(empty)} has no harmless development rows. Raise its development_share.")
        if not any(part.abusive.any() for part in self.sets.values()):
            raise DataError("No development row is abusive. Raise a development_share, or check the labels.")

    def train_encoder(self) -> None:
        network, ends = self.start.network, []
        for number, stage in enumerate(self.recipe.stages, 1):
            self.train_stage(network, f"stage-{number}", stage, self.corpus, number)
            ends.append(trained_weights(network))
            if stage.blend:
                # Each stage overfits its own rows. Their average is more accurate than any one of them.
                ends[-1] = blend(ends, stage.blend)
                network.load_state_dict(ends[-1], strict=False)
        network.merge_adapters()

    def train_stage(self, network: nn.Module, name: str, stage: Stage, corpus: Corpus, number: int) -> None:
        train = self._examples(stage, corpus, f"{self.seed} {number}")
        say(f"{name}: {len(train.inputs):,} rows, {sum(len(ids) for (ids,) in train.inputs):,} tokens.")
        sample = [(row, 1.0) for part in self.sets.values() for row in part.rows[:_VALIDATION_ROWS_PER_SET]]
        settings = Settings(
            epochs=self.job.epochs or 1,
            batch_size=stage.batch_size,
            learning_rate=stage.learning_rate,
            final_rate=stage.final_rate,
            clip_norm=1.0,
            sort_pool=_SORT_POOL,
            seed=self.seed,
        )
        validation = as_examples(sample, self.encoding)
        fit(network.to(self.job.device), abuse_objective, train, validation, settings, self.job.checkpoint(name))

    def _examples(self, stage: Stage, corpus: Corpus, seed: str) -> Examples:
        ngrams, fitted = self.ngrams, self.recipe.ngrams
        if ngrams and fitted and isinstance(stage, EncoderStage) and (shift := stage.corrects_ngrams) is not None:
            return correcting_examples(stage, corpus, self.encoding, seed, fitted.mix, lambda t: ngrams(t) - shift)
        return as_examples(draw(stage, corpus, self.encoding, seed), self.encoding)

    def add_ngrams(self, settings: NgramMix) -> None:
        rows = draw(settings, self.corpus, self.encoding, f"{self.seed} ngrams")
        self.ngrams = fit_ngrams(rows, settings.share, settings.regularisation)

    def development_odds(self, network: nn.Module) -> BySet:
        odds = {name: either(predict(network, part.inputs)) for name, part in self.sets.items()}
        if self.ngrams:
            for name, part in self.sets.items():
                odds[name] += self.ngrams([row.text for row in part.rows])
        return odds

    def calibrated_model(self, odds: BySet) -> Model:
        calibration = development.calibrate(self.sets, odds, self.recipe.length_penalty)
        described = manifest.Manifest(
            architecture="encoder",
            sizes=self.start.sizes,
            base=self.start.reference,
            ngrams=self.ngrams is not None,
            outputs="abuse",
            labels=list(CATEGORIES),
            categories={category: category for category in CATEGORIES},
            calibration=calibration,
            thresholds=development.choose_thresholds(self.recipe, self.sets, development.calibrated(odds, calibration)),
        )
        return Model(described, self.encoding, self.start.network, ngrams=self.ngrams)

    def add_screen(self, model: Model, odds: BySet, settings: Screen) -> tuple[Model, BySet]:
        taught = screen.taught_corpus(settings, self.corpus, self.start.network, self.encoding)
        torch.manual_seed(self.seed)
        network = screen.start_screen(self.start.network)
        self.train_stage(network, "screen", settings, taught, 0)
        screen.finish_screen(network)

        screen_odds = self.development_odds(network)
        at_gate = {
            name: odds_at_gate(screen_odds[name], part.inputs, settings.short_bonus) for name, part in self.sets.items()
        }
        # Clearing some false alarms lowers the thresholds, which adds catches for the gate to keep: so, twice.
        for _ in range(2):
            gate = self._choose_gate(model.manifest, at_gate, odds, settings.max_loss) - settings.margin
            passed = {name: part >= gate for name, part in at_gate.items()}
            offset = screen.overstatement(screen_odds, odds, passed)
            together = screen.through_gate(screen_odds, odds, passed, offset)
            model = self.calibrated_model(together)
        for name, part in passed.items():
            say(f"The screen passes on {part.float().mean():.1%} of {name}.")
        sizes = {"words": network.words.num_embeddings}
        reference = manifest.Screen(sizes=sizes, gate=gate, short_bonus=settings.short_bonus, offset=offset)
        described = model.manifest.model_copy(update={"screen": reference})
        return replace(model, manifest=described, screen=network), together

    def _choose_gate(self, described: manifest.Manifest, screen_odds: BySet, odds: BySet, max_loss: float) -> float:
        calibration, thresholds = described.calibration, described.thresholds
        scores = development.calibrated(odds, calibration)
        caught = {name: part.abusive & (scores[name] >= thresholds["normal"]) for name, part in self.sets.items()}
        # The screen only clears: even without its offset, what it does not pass on must not be flagged as a rule.
        normal = thresholds["normal"]
        ceiling = (math.log(normal / (1 - normal)) - calibration.shift) / calibration.scale
        return screen.choose_gate(screen_odds, caught, max_loss, ceiling)
