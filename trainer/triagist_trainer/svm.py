"""A one-against-the-rest linear SVM with squared hinge loss, on features kept as two factors.

This is LIBLINEAR's method, dual coordinate descent (Hsieh et al., 2008). LIBLINEAR itself needs
the features written out, which takes 8 GB for 430,000 long tickets, and reads them once per label.
"""

from typing import Any

import numpy as np

from triagist.kernels import Bounds, Floats, Ints, kernel
from triagist.sparse import Rows

PASSES = 8
"""Held-out accuracy stops improving at about five."""


def fit_svm(
    factors: tuple[Any, Any],
    rows: Bounds,
    truth: Ints,
    cost: float,
    class_weights: Floats,
    seed: int,
    passes: int = PASSES,
) -> tuple[Floats, Floats]:
    """Weights (feature by label) and bias, from the `rows` of the factors' product.

    As in LIBLINEAR, a class weight scales the cost of missing that class.
    """
    left, right = factors
    weights = np.zeros((right.shape[1] + 1, len(class_weights)), np.float32)
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(rows)) for _ in range(passes)])
    slack = (0.5 / cost / np.append(class_weights, 1)).astype(np.float32)
    _descend(Rows.of(left), Rows.of(right), rows, truth, order, slack, weights)
    return weights[:-1], weights[-1]


@kernel
def _write_out(
    left: Rows, right: Rows, row: int, places: Ints, columns: Ints, values: Floats
) -> int:
    """Put one row of the product in `columns` and `values`, and give its length."""
    columns[0], values[0], size = len(places) - 1, 1, 1  # The bias is a constant feature.
    for i in range(left.bounds[row], left.bounds[row + 1]):
        term = np.uint32(left.columns[i])
        for j in range(np.uint64(right.bounds[term]), np.uint64(right.bounds[term + 1])):
            column, value = np.uint32(right.columns[j]), left.values[i] * right.values[j]
            place = np.uint32(places[column])
            if place < size and columns[place] == column:
                values[place] += value
            else:
                places[column], columns[size], values[size] = size, column, value
                size += 1
    return size


@kernel
def _descend(
    left: Rows, right: Rows, rows: Bounds, truth: Ints, order: Bounds, slack: Floats, w: Floats
) -> None:
    width, labels = w.shape
    places, columns = np.zeros(width, np.int32), np.zeros(width, np.int32)
    values = np.zeros(width, np.float32)
    duals, steps = np.zeros((len(rows), labels), np.float32), np.zeros(labels, np.float32)
    for i in order:
        size = _write_out(left, right, rows[i], places, columns, values)
        scores, squared_length = np.zeros(labels, np.float32), np.float32(0)
        for at in range(size):
            column, value = np.uint32(columns[at]), values[at]
            squared_length += value * value
            for k in range(labels):
                scores[k] += value * w[column, k]
        for k in range(labels):
            sign, give = (1, slack[k]) if truth[i] == k else (-1, slack[labels])
            gradient = sign * scores[k] - 1 + give * duals[i, k]
            dual = max(duals[i, k] - gradient / (squared_length + give), 0)
            steps[k], duals[i, k] = sign * (dual - duals[i, k]), dual
        if steps.any():
            for at in range(size):
                column, value = np.uint32(columns[at]), values[at]
                for k in range(labels):
                    w[column, k] += value * steps[k]
