"""The papers' word network: frozen GloVe vectors, one BiLSTM and two dense layers."""

from torch import Tensor, nn

from models.networks.bilstm import BiLstm, pack

_DROPOUT = 0.15


class GloveBiLstm(nn.Module):
    def __init__(self, outputs: int, words: int = 28_870, glove_width: int = 100, units: int = 512) -> None:
        super().__init__()
        self.words = nn.Embedding(words, glove_width).requires_grad_(False)
        # Without it the LSTM learns the training rows by heart.
        self.dropout = nn.Dropout(_DROPOUT)
        self.bilstm = BiLstm(glove_width, units)
        self.head = nn.Sequential(nn.Linear(2 * units, 32), nn.ReLU(), nn.Linear(32, outputs))

    def forward(self, ids: Tensor) -> Tensor:
        _, last = self.bilstm(pack(self.dropout(self.words(ids)), (ids != 0).sum(1)))
        logits: Tensor = self.head(last)
        return logits
