"""Summarise many colours by a few."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np


class Clusters(NamedTuple):
    colors: np.ndarray  # [clusters, 3]
    shares: np.ndarray  # [clusters], summing to 1


def cluster_colors(colors: np.ndarray, limit: int) -> Clusters:
    """[n, 3] -> at most `limit` mean colours, by halving the widest cluster again and again.

    A cluster's population counts for less than its width, so a rare pigment gets clusters of its own.
    """
    order = count()

    def entry(members: np.ndarray) -> tuple[float, int, int, np.ndarray]:
        spread = members.var(axis=0)
        return -spread.sum() * len(members) ** 0.7, next(order), spread.argmax(), members

    heap = [entry(colors)]
    while len(heap) < limit and heap[0][0] < -1e-6:
        *_, axis, members = heapq.heappop(heap)
        upper = members[:, axis] > members[:, axis].mean()
        heapq.heappush(heap, entry(members[upper]))
        heapq.heappush(heap, entry(members[~upper]))
    groups = [members for *_, members in heap]
    return Clusters(np.array([g.mean(axis=0) for g in groups]), np.array([len(g) for g in groups]) / len(colors))


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[n, 3], [m, 3] -> [n, m]."""
    return np.maximum((first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T, 0)
