import json
import random
import shutil

import pytest
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, pre_tokenizers, processors
from tokenizers.models import Unigram

import models
from models.base_encoder import MULTILINGUAL_BASE
from models.cleaning import visible_text
from models.cleaning.dictionary import dictionary_of
from models.errors import DataError
from models.saved import read_model
from models.verdicts import AT_RISK, CATEGORIES, KINDS
from training.chat.corpus import read_corpus
from training.chat.formats import read_judgements
from training.chat.recipe import RECIPES, Source, read_recipe

WORDS = ["sunny", "lunch", "garden", "idiot", "moron", "loser", "boomer", "senile", "fossil", "red", "cat", "año"]
FIRST = """
base = "tiny"
rank = 4
[sources.rows]
files = ["rows.csv"]
development_share = 0.25
labels.abusive.label = ["rude", "age"]
labels.harmless.label = ["ok"]
[sources.unused]
files = ["missing.csv"]
[false_alarms]
low = { rows = 0 }
normal = { rows = 0 }
high = { rows = 0 }
"""
SECOND = """
rank = 2
shared = { recipe = "first.toml", sources = ["rows"], keys = ["base", "rank", "false_alarms"] }
[[stages]]
learning_rate = 2e-2
batch_size = 16
mix.rows = { passes = 8, vary = [] }
"""
MANY_LANGUAGES = dictionary_of(
    ["▁", *(f"▁{word}" for word in ["ano", "schon", "ypa", "pace", "idiot", "loser", "kill"])]
)


@pytest.fixture(scope="module")
def base(tiny_base, tmp_path_factory):
    """The tiny base with a SentencePiece tokenizer, which starts each text with id 0 and pads with 1."""
    folder = shutil.copytree(tiny_base, tmp_path_factory.mktemp("languages") / "base")
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in WORDS)]
    tokenizer = Tokenizer(Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $0 </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    tokenizer.enable_padding(pad_id=1, pad_token="<pad>")
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(scope="module")
def trained(trainer, labelled, base):
    folder = base.parent
    (folder / "first.toml").write_text(FIRST)
    (folder / "second.toml").write_text(SECOND)
    trainer("train", folder / "second.toml", "--data", labelled.parent, "--out", folder / "model", "--base", base)
    return folder / "model"


def test_a_model_on_a_sentencepiece_base_learns_and_holds_only_its_own_weights(trained, base):
    assert {path.name for path in trained.iterdir()} == {"manifest.json", "recipe-run.json", "weights.safetensors"}
    assert json.loads((trained / "manifest.json").read_text())["sizes"]["rank"] == 2
    detector = models.load(trained, "cpu", base=base)
    rude, harmless = detector.score(["idiot moron", "sunny lunch red cat"])
    assert rude.score > 0.5 > harmless.score
    assert detector.score(["idiot moron"])[0].score == pytest.approx(rude.score, abs=1e-4)


def test_the_token_with_id_zero_is_read_as_itself_and_the_base_on_disk_is_untouched(trained, base, tiny_base):
    model = read_model(trained, base)
    [(ids,)] = model.encoding.encode([model.encoding.clean("AÑO")])
    published = load_file(tiny_base / "model.safetensors")["embeddings.word_embeddings.weight"]
    assert 0 not in ids
    assert torch.equal(model.network.tokens(torch.tensor(ids)), published[[0, 5 + WORDS.index("año"), 2]])
    assert (base / "model.safetensors").read_bytes() == (tiny_base / "model.safetensors").read_bytes()


def test_a_base_with_another_tokenizer_is_refused(trained, tiny_base):
    with pytest.raises(models.ModelError, match="is not the tiny that this model was trained on"):
        models.load(trained, "cpu", base=tiny_base)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"rows"]', '"lines"]'), "first.toml has no lines"),
        (("first", "lost"), "lost"),
        (("first", "../first"), "recipe"),
    ],
)
def test_a_recipe_that_shares_what_is_not_there_says_so(tmp_path, change, message):
    (tmp_path / "first.toml").write_text(FIRST)
    (tmp_path / "second.toml").write_text(SECOND.replace(*change))
    with pytest.raises(DataError, match=message):
        read_recipe(tmp_path / "second.toml")


@pytest.mark.parametrize(
    "text",
    [
        "feliz año", "sehr schön, grüße", "ура", "расе", "ههههه", "e o q vc quer", "y a t il un souci",
        "7abibi 3ala rasi", "żółć", "तुम कहाँ हो", "你是sb吗", "tiếng việt",
    ],
)  # fmt: skip
def test_cleaning_for_many_languages_leaves_real_words_alone(text):
    assert visible_text(text, dictionary_of(["▁", "▁расе", "▁pace", "▁ano", "▁schon", "▁ypa", "▁ooooo"])) == text


def test_cleaning_for_many_languages_still_sees_through_disguises():
    disguises = {"ídíót": "idiot", "lоsеr": "loser", "1d10t": "idiot", "k i l l": "kill", "an\u0303o": "año"}
    assert {text: visible_text(text, MANY_LANGUAGES) for text in disguises} == disguises


def test_cleaning_for_many_languages_keeps_any_word_of_one_script():
    chance = random.Random(0)
    for alphabet in ("абвгдеёжзийклмнопрстуфхыя", "ابتجحدرسعلمنهوي", "αβγδεικλμνορστυ"):
        for _ in range(200):
            text = " ".join("".join(chance.choices(alphabet, k=chance.randint(1, 6))) for _ in range(2))
            assert visible_text(text, MANY_LANGUAGES) == text


def test_brazilian_tweets_count_only_where_their_labellers_mostly_agree(tmp_path):
    (tmp_path / "told.csv").write_text(
        "text,homophobia,obscene,insult,racism,misogyny,xenophobia\n"
        "insult,0.0,1.0,2.0,0.0,0.0,0.0\nhate,0.0,0.0,1.0,2.0,0.0,0.0\ndoubt,0.0,0.0,1.0,0.0,0.0,0.0\n"
        "swearing,0.0,1.0,0.0,0.0,0.0,0.0\nobscene,0.0,3.0,0.0,0.0,0.0,0.0\n"
    )
    read = read_judgements(tmp_path / "told.csv", Source(files=[], format="told-br"))
    assert {judgement.text: judgement.meanings for judgement in read} == {
        "insult": {"abusive", "personal", "other"},
        "hate": {"abusive", "hate", "ethnicity"},
        "swearing": {"harmless"},
    }


def test_the_multilingual_recipe_has_a_judge_and_no_screen():
    recipe = read_recipe(RECIPES / "multilingual.toml")
    assert (recipe.base, recipe.screen) == (MULTILINGUAL_BASE, None)
    assert recipe.judge
    assert {name for stage in recipe.stages for name in stage.mix} == set(recipe.sources)


@pytest.mark.parametrize("folder", sorted((RECIPES.parent / "written/languages").iterdir()), ids=lambda path: path.name)
def test_each_written_language_teaches_every_kind_and_never_contradicts_itself(folder, tmp_path):
    recipe = read_recipe(RECIPES / "multilingual.toml")
    files = {name: source.files[0].replace("*", folder.name) for name, source in recipe.sources.items()}
    sources = {
        name: recipe.sources[name].model_copy(update={"files": [file], "development_share": 0})
        for name, file in files.items()
        if name.startswith("written_") and (RECIPES / file).exists()
    }
    assert {(RECIPES / files[name]).name for name in sources} == {path.name for path in folder.iterdir()}
    corpus = read_corpus(
        recipe.model_copy(update={"sources": sources, "kinds": None}), tmp_path, RECIPES, MANY_LANGUAGES
    )
    rows = [row for part in corpus.train.values() for row in part]
    assert {signal for row in rows for signal in row.present} == {*KINDS, AT_RISK}
    assert {row.category for row in rows if row.abusive} <= set(CATEGORIES)
    assert not {row.text for row in rows if row.either > 0} & {row.text for row in rows if row.either < 1}
