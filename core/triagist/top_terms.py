"""What each term adds to a label's score under a linear head."""

import numpy as np

from triagist.heads import Linear
from triagist.kernels import Floats, Ints
from triagist.vocabulary import Features


def contributions(features: Features, head: Linear, labels: Ints) -> Floats:
    """One value per entry of `features.tickets`, for the label given to that entry's ticket.

    Softmax ignores what all labels share, so a contribution is measured from their mean.
    """
    scores = features.terms.times(head.rows)
    scores -= scores.mean(axis=1, keepdims=True)
    bounds, terms, values = features.tickets
    shares: Floats = values * scores[terms, np.repeat(labels, np.diff(bounds))]
    return shares


def top_terms(features: Features, head: Linear, labels: Ints, count: int) -> list[list[str]]:
    """Only terms of the vocabulary are named, so nothing that is peculiar to a ticket gets out."""
    bounds, terms, _ = features.tickets
    shares = contributions(features, head, labels)
    tickets = np.repeat(np.arange(len(labels)), np.diff(bounds))
    useful = np.flatnonzero((shares > 0) & (features.entries[terms] >= 0) & (labels[tickets] >= 0))
    useful = useful[np.lexsort((-shares[useful], tickets[useful]))]
    places = np.arange(len(useful)) - np.searchsorted(tickets[useful], tickets[useful])
    best = useful[places < count]
    bag = features.bag
    names = {t: features.words.spelled(bag.firsts[t], bag.sizes[t]) for t in set(terms[best])}
    found: list[list[str]] = [[] for _ in labels]
    for ticket, term in zip(tickets[best].tolist(), terms[best].tolist(), strict=True):
        found[ticket].append(names[term])
    return found
