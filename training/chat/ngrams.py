"""Fit the linear model over characters whose log-odds are added to the networks'."""

import math

import numpy as np
import torch
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from models.errors import DataError
from models.ngrams import BUCKETS, Ngrams, hash_ngrams
from training.chat.corpus import Row


def fit_ngrams(weighted: list[tuple[Row, float]], share: float, regularisation: float) -> Ngrams:
    """Learn from the rows known to be abusive or harmless. "Not hate" is neither."""
    known = [(row, weight) for row, weight in weighted if row.abusive or not math.isnan(row.either)]
    abusive = [row.abusive for row, _ in known]
    if len(set(abusive)) < 2:
        raise DataError("The recipe's ngrams.mix needs both abusive and harmless rows.")
    rows, buckets = hash_ngrams([row.text for row, _ in known])
    ngrams = Ngrams()
    ngrams.rarity.copy_(torch.from_numpy(1 + np.log(len(rows) / (1 + np.bincount(buckets, minlength=BUCKETS)))))
    features = csr_matrix((ngrams.values(rows, buckets), (rows, buckets)), (len(known), BUCKETS))
    fitted = LogisticRegression(C=1 / regularisation, solver="liblinear", dual=True, max_iter=1000, random_state=0)
    fitted.fit(features, abusive, sample_weight=[weight for _, weight in known])
    # The intercept is left out: calibration sets the score's.
    ngrams.weights.copy_(torch.from_numpy(share * fitted.coef_[0]))
    return ngrams
