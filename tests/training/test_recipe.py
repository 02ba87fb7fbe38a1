import gzip
import hashlib
import itertools
import json
import math
import random
import shutil

import pytest
import torch

import models
from models.errors import DataError
from models.loading import find_model
from models.saved import read_model
from training.chat import variations
from training.chat.corpus import Corpus, Row, read_corpus
from training.chat.formats import digest, read_judgements
from training.chat.mining import with_hardest
from training.chat.mixing import abuse_objective, correcting_examples
from training.chat.ngrams import fit_ngrams
from training.chat.recipe import RECIPES, Mix, Portion, Source, read_recipe
from training.chat.scenes import read_scenes
from training.chat.screen import choose_gate

RECIPE = """
base = "tiny"
rank = 4
[sources.rows]
files = ["rows.csv"]
development_share = 0.25
labels.personal.label = ["rude"]
labels.hate.label = ["age"]
labels.age.label = ["age"]
labels.other.label = ["rude"]
labels.harmless.label = ["ok"]
[[stages]]
learning_rate = 1e-2
batch_size = 16
small_talk = ["rows"]
mix.rows = { passes = 8, vary = ["groups", "context", "typing"] }
[[stages]]
learning_rate = 1e-3
batch_size = 16
blend = [0.5, 0.5]
corrects_ngrams = 1
mix.rows = {}
[ngrams]
share = 0.5
regularisation = 0.2
mix.rows = {}
[screen]
learning_rate = 1e-2
batch_size = 16
taught = ["rows"]
max_loss = 0.02
mix.rows = { passes = 8 }
[false_alarms]
low = { rows = 0 }
normal = { rows = 0 }
high = { rows = 0 }
"""


def test_a_recipe_trains_a_cascade_and_does_so_reproducibly(trainer, labelled, tiny_base, tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE)
    for out in ("first", "second"):
        trainer(
            "train", tmp_path / "recipe.toml", "--data", labelled.parent, "--out", tmp_path / out, "--base", tiny_base
        )
    first, second = (json.loads((tmp_path / out / "manifest.json").read_text()) for out in ("first", "second"))
    assert first == second
    assert set(first["checksums"]) == {"weights.safetensors", "screen.safetensors", "ngrams.safetensors"}

    detector = models.load(tmp_path / "first", base=tiny_base)
    verdicts = detector.classify(["sunny lunch red cat", "idiot moron red cat", "boomer senile red cat"])
    assert [verdict.category for verdict in verdicts] == [None, "other", "age"]


JUDGED = """
[sources.scenes]
files = ["scenes.txt"]
bundled = true
format = "scenes"
development_share = 0
[judge]
scenes = ["scenes"]
tellings = 12
max_passed = 1
bothered = { low = 0, normal = 0, high = 0 }
"""


def test_a_recipe_teaches_a_judge_what_only_the_answer_shows_and_records_its_run(
    trainer, labelled, tiny_base, tmp_path, monkeypatch
):
    # So small a model is certain of every insult, and the plainest abuse is shown whatever the judge says.
    monkeypatch.setattr("models.levels._PLAIN", math.inf)
    scenes = "".join(
        f"# abuse | alert | a | b\n0 b: {one} {two}\n9 a>b dig: idiot {two}\n9 b>a stop: fossil\n\n"
        f"# banter | quiet | |\n0 b: {one} {two}\n9 a>b dig: idiot {two}\n9 b>a fun: sunny\n\n"
        for one, two in itertools.product(["red", "blue", "cat", "dog", "map", "pen", "cup"], repeat=2)
    )
    (tmp_path / "scenes.txt").write_text(scenes)
    (tmp_path / "recipe.toml").write_text(RECIPE.replace("rank = 4", 'rank = 4\ncalm_sets = ["rows"]') + JUDGED)
    trainer(
        "train", tmp_path / "recipe.toml", "--data", labelled.parent, "--out", tmp_path / "out", "--base", tiny_base
    )

    record = json.loads((tmp_path / "out" / "recipe-run.json").read_text())
    assert record["data"]["rows.csv"] == hashlib.sha256(labelled.read_bytes()).hexdigest()
    assert record["development"]["scenes, normal"].items() >= {"shown": 1, "quiet bothered": 0}.items()
    assert models.load(tmp_path / "out", base=tiny_base).judge


def test_the_written_scenes_are_many_and_each_has_its_twin_on_its_side_of_the_split():
    scenes = [scene for path in (RECIPES.parent / "scenes").glob("*.txt") for scene in read_scenes(path)]
    hostile = {scene.group for scene in scenes if scene.outcome != "quiet"}
    assert len(hostile) >= 1_000
    assert hostile == {scene.group for scene in scenes if scene.outcome == "quiet"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rows.csv", "absent.csv", "absent.csv"),
        ("mix.rows = { passes = 8 }", "mix.rose = {}", "rose"),
        ("rank = 4", "rank = 4\nranks = 4", "ranks"),
        ("mix.rows = { passes = 8 }", "mix.rows = { hardest = 0.5 }", "start untrained"),
        ("0.2\nmix.rows = {}", "0.2\nmix.rows = { hardest = 0.5 }", "start untrained"),
        ("blend = [0.5, 0.5]", "blend = [1]", "blend of stage 2"),
        ("[ngrams]\nshare = 0.5\nregularisation = 0.2\nmix.rows = {}", "", "needs an ngrams section"),
        ("rank = 4", "rank = ", "line 3"),
        ("development_share = 0.25", "development_share = 0", "development_share"),
        ("development_share = 0.25", 'relabel = "recipe.toml"', "must be a digest"),
        ("development_share = 0.25", 'text = "body"', "body"),
        ("development_share = 0.25", 'remove = "("', "regular expression"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(trainer, labelled, tiny_base, tmp_path, old, new, cause):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace(old, new))
    options = ["--data", labelled.parent, "--out", tmp_path / "out", "--base", tiny_base]
    assert cause in trainer("train", tmp_path / "recipe.toml", *options, succeeds=False).stderr


def test_the_written_examples_split_cleanly(tmp_path):
    recipe = read_recipe(RECIPES / "chat.toml")
    bundled = {name: source for name, source in recipe.sources.items() if source.bundled}
    corpus = read_corpus(recipe.model_copy(update={"sources": bundled}), tmp_path, RECIPES, ())
    train, held_out = ([row for rows in part.values() for row in rows] for part in (corpus.train, corpus.development))
    assert not {row.text for row in train} & {row.text for row in held_out}
    assert {row.category for row in held_out if row.abusive} == set(models.CATEGORIES)


def test_a_source_may_be_gzipped(labelled, tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE)
    with labelled.open("rb") as plain, gzip.open(tmp_path / "rows.csv.gz", "wb") as packed:
        shutil.copyfileobj(plain, packed)
    corpus = read_corpus(read_recipe(tmp_path / "recipe.toml"), tmp_path, tmp_path, ())
    assert len(corpus.train["rows"]) + len(corpus.development["rows"]) == 120


def test_relabelling_keeps_only_the_listed_rows_and_replaces_their_labels(tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace("share = 0.25", 'share = 0\nrelabel = "ours.tsv"'))
    (tmp_path / "rows.csv").write_text("text,label\nso dim,ok\nwho asked,ok\nhello,rude\nunlisted,rude\n")
    ours = {"so dim": "abusive", "who asked": "borderline", "hello": "harmless"}
    (tmp_path / "ours.tsv").write_text("".join(f"{digest(text)}\t{label}\r\n\n" for text, label in ours.items()))
    corpus = read_corpus(read_recipe(tmp_path / "recipe.toml"), tmp_path, tmp_path, ())
    assert {row.text: row.either for row in corpus.train["rows"]} == {"so dim": 1, "who asked": 0.5, "hello": 0}


def test_a_source_can_shed_its_own_markup(tmp_path):
    (tmp_path / "rows.csv").write_text("text\nRT @someone: good morning\n")
    source = Source(files=[], remove=r"RT|@\w+:", every_row="harmless")
    assert [row.text.strip() for row in read_judgements(tmp_path / "rows.csv", source)] == ["good morning"]


@pytest.mark.parametrize("bundled", [False, True])
def test_a_source_that_a_spreadsheet_saved_keeps_its_labels(tmp_path, bundled):
    (tmp_path / "rows.csv").write_text(
        '\ufefftext,label\r\n"hi, you",FALSE\r\nscram, 1.0\r\n', encoding="utf-8", newline=""
    )
    source = Source(files=[], bundled=bundled, labels={"harmless": {"label": ["false"]}, "abusive": {"label": ["1"]}})
    rows = [(row.text, *row.meanings) for row in read_judgements(tmp_path / "rows.csv", source)]
    assert rows == [("hi, you", "harmless"), ("scram", "abusive")]


@pytest.mark.parametrize(
    ("header", "cause"), [("text;label", "with commas"), ("ID,Timestamp,Contents,Attachments", "Developer Policy")]
)
def test_a_source_with_other_separators_or_from_discord_is_refused(tmp_path, header, cause):
    (tmp_path / "rows.csv").write_text(f"{header}\nhi\n")
    with pytest.raises(DataError, match=cause):
        list(read_judgements(tmp_path / "rows.csv", Source(files=[], every_row="harmless")))


def test_hasty_spelling_keeps_the_label_and_the_ends_of_the_text():
    chance = random.Random(0)
    rows = {variations.garble(Row("stupid team", either=1), chance) for _ in range(2_000)}
    assert {"stupid team", "stuppid team", "stopid team", "stupidteam"} <= {row.text for row in rows}
    assert all(row.abusive and row.text[0] + row.text[-1] == "sm" for row in rows)


def test_strangers_leave_the_text_and_its_label_as_they_were():
    chance, row = random.Random(0), Row("go away now", either=1)
    rows = {variations.add_strangers(row, ["kelp"], chance) for _ in range(200)}
    assert {row.text for row in rows} >= {"go away now", "kelp go away now", "go away now kelp"}
    assert {(row.text.replace("kelp ", "").removesuffix(" kelp"), row.abusive) for row in rows} == {(row.text, True)}


def test_ngrams_carry_what_they_learn_to_a_misspelling_and_ignore_not_hate():
    rows = [Row("imbecile", personal=1), Row("good morning", either=0), Row("numskull", hate=0)]
    ngrams = fit_ngrams([(row, 1) for row in rows], share=1, regularisation=0.1)
    misspelled, unlabelled, harmless = ngrams(["imbecille", "numskull", "good mornin"])
    assert misspelled > unlabelled == 0 > harmless


@pytest.mark.parametrize(
    ("kind", "content", "judged"),
    [
        ("convabuse", 'user,A_is_abuse.1,B_is_abuse.-2\nugh,1,"1, 1"\n', ["harmless", "abusive", "abusive"]),
        ("irc", "=== someone has joined\n[12:00] <someone> ugh\n", ["harmless"]),
        ("topical-chat", '{"t": {"content": [{"message": "ugh"}]}}', ["harmless"]),
    ],
)
def test_published_formats_give_one_judgement_for_each_vote(tmp_path, kind, content, judged):
    (tmp_path / "source").write_text(content)
    judgements = read_judgements(tmp_path / "source", Source(files=[], format=kind))
    assert [(judgement.text, *judgement.meanings) for judgement in judgements] == [("ugh", vote) for vote in judged]


def test_not_hate_does_not_teach_that_an_insult_is_harmless():
    logits = torch.zeros(2, 7, requires_grad=True)
    not_hate, harmless = [0, math.nan, math.nan, -1, 1, 0], [math.nan, math.nan, 0, -1, 1, 0]
    abuse_objective(logits, torch.tensor([not_hate, harmless]))[0].sum().backward()
    assert (logits.grad > 0).tolist() == [[True] + [False] * 6, [True, True] + [False] * 5]


def test_a_row_that_the_ngrams_get_wrong_teaches_the_encoder_more():
    rows = {"seen": [Row("damn it", either=0)], "unseen": [Row("damn it", either=0)]}
    stage, encoding = Mix(mix=dict.fromkeys(rows, Portion(vary=[]))), read_model(find_model("transformer")).encoding
    examples = correcting_examples(stage, Corpus(rows, {}), encoding, "0", ["seen"], lambda _: torch.tensor([3.0]))
    (seen, unseen), right = abuse_objective(torch.full((2, 7), -2.0), examples.targets)
    assert unseen > seen
    assert right.tolist() == [True, False]


def test_mining_keeps_all_abuse_and_the_harmless_rows_that_look_most_like_it():
    model = read_model(find_model("chat"))
    rude, abuse = Row("you are a stupid idiot", either=0), Row("have a nice day", either=1)
    rows = [Row("see you at lunch", either=0), rude, abuse, Row("the patch is out", either=0)]
    stage = Mix(mix={"mined": Portion(hardest=0.3), "whole": Portion()})
    corpus = with_hardest(stage, Corpus({"mined": rows, "whole": rows}, {}), model.network, model.encoding)
    assert corpus.train == {"mined": [abuse, rude], "whole": rows}


def test_a_swapped_group_takes_its_category_along():
    chance = random.Random(0)
    swapped = {variations.swap_group(Row("women are awful", hate=1), chance) for _ in range(1_000)}
    categories = {row.text: row.category for row in swapped}
    assert [categories[f"{group} are awful"] for group in ("women", "hindus", "teens")] == ["gender", "religion", "age"]


def test_quoted_abuse_is_harmless_only_when_objected_to():
    chance = random.Random(0)
    quoting = filter(None, (variations.quote(Row("go away", either=1), chance) for _ in range(20_000)))
    abusive = {row.text: row.abusive for row in quoting}
    assert (abusive['stop saying "go away"'], abusive['like i said, "go away"']) == (False, True)


def test_the_gate_respects_the_set_that_the_screen_finds_hardest():
    odds = {"easy": torch.arange(100.0), "hard": torch.arange(100.0) - 50}
    caught = {name: torch.arange(100) >= 0 for name in odds}
    assert choose_gate(odds, caught, max_loss=0.02, ceiling=0) == -48
    assert choose_gate(odds, caught, max_loss=0.02, ceiling=-60) == -60
