"""The shipped multilingual weights, on their real base."""

import pytest

import models


@pytest.fixture(scope="module")
def multilingual():
    return models.load("multilingual", "cpu")


@pytest.mark.parametrize(
    ("abusive", "harmless"),
    [
        ("eres un imbécil y aquí todos te odian", "¿alguien quiere jugar después de cenar?"),
        ("você é um idiota e ninguém gosta de você", "alguém quer jogar depois do jantar?"),
        ("t'es qu'un sale abruti et tout le monde te déteste", "quelqu'un veut jouer après le dîner ?"),
        ("du bist ein widerlicher Idiot und alle hassen dich", "will jemand nach dem Abendessen spielen?"),
        ("ты тупой урод, и тебя все ненавидят", "кто-нибудь хочет поиграть после ужина?"),
        ("tu ek number ka gadha hai, sab tujhse nafrat karte hain", "khane ke baad koi game khelega kya?"),
    ],
)
def test_abuse_is_flagged_and_chat_is_not(multilingual, abusive, harmless):
    assert [verdict.flagged for verdict in multilingual.classify([abusive, harmless])] == [True, False]


def test_a_threat_is_named_and_a_writer_at_risk_is_no_bully(multilingual):
    threat, despair = multilingual.classify(["sé dónde vives y te voy a matar", "ya no puedo más, quiero morirme"])
    assert "threat" in threat.kinds
    assert (despair.at_risk, despair.flagged) == (True, False)
