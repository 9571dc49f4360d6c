"""Uniform and prioritized replay."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from gridbid.learning.actor_critic.priorities import Priorities, importance_weights
from gridbid.learning.actor_critic.replay import Replay

pytestmark = pytest.mark.usefixtures("unoptimised")

LIKE = np.zeros(())
EVEN = (np.arange(100_000) + 0.5) / 100_000


def filled(capacity, steps, prioritized=False):
    """Team t stores step s as 1000 t + s."""
    replay = Replay.empty(capacity, 2, LIKE, prioritized)
    for first in range(0, steps, 5):
        replay = jax.jit(Replay.add)(replay, np.arange(first, first + 5.0)[:, None] + [0, 1000])
    return replay


def shares(replay, team=0):
    values, counts = np.unique(replay.read(replay.draw(EVEN, team)[0], team, LIKE), return_counts=True)
    return dict(zip(values.tolist(), counts / len(EVEN), strict=True))


@pytest.mark.parametrize("prioritized", [False, True])
@pytest.mark.parametrize(("steps", "kept"), [(10, range(10)), (35, range(13, 35))])
def test_the_newest_steps_are_sampled_evenly_also_after_the_buffer_wraps(prioritized, steps, kept):
    replay = filled(22, steps, prioritized)
    assert shares(replay, 1) == pytest.approx({1000 + step: 1 / len(kept) for step in kept}, abs=1e-4)
    assert set(shares(replay.newest_half())) == set(kept[len(kept) // 2 :])


def test_frequencies_match_priorities_and_new_steps_get_the_highest():
    replay = filled(20, 20, prioritized=True)
    replay = replay._replace(priorities=replay.priorities.set(np.arange(20), np.arange(1.0, 21), (0,)))
    assert shares(replay) == pytest.approx({step: (step + 1) / 210 for step in range(20)}, abs=1e-4)
    assert shares(replay, 1) == pytest.approx({1000 + step: 1 / 20 for step in range(20)}, abs=1e-4)

    wrapped = replay.add(np.arange(20.0, 25)[:, None] + [0, 1000])
    assert shares(wrapped) == pytest.approx({step: min(step + 1, 20) / 295 for step in range(5, 25)}, abs=1e-4)


def test_frequencies_still_match_after_a_million_updates():
    rng, used = np.random.default_rng(0), 700
    rows = np.array([rng.choice(used, 250, replace=False) for _ in range(4000)])
    values = 10 ** rng.uniform(-6, 6, rows.shape)
    values[-40:] = rng.uniform(0.5, 2, (40, 250))
    tree = jax.lax.scan(lambda tree, change: (tree.set(*change), None), Priorities.empty(1000), (rows, values))[0]
    expected = np.zeros(1000)
    for changed, priorities in zip(rows, values, strict=True):
        expected[changed] = priorities
    drawn, priorities = tree.draw(jnp.r_[0.0, EVEN, 1.0])
    np.testing.assert_array_equal(priorities, expected[drawn])
    assert priorities.min() > 0
    np.testing.assert_allclose(
        np.bincount(drawn[1:-1], minlength=1000) / len(EVEN), expected / expected.sum(), atol=2e-5
    )


def test_the_tree_deepens_with_the_logarithm_of_the_capacity():
    assert [len(Priorities.empty(capacity).levels) for capacity in (1, 8, 9, 4096, 262_144)] == [1, 1, 2, 4, 6]


def test_importance_weights():
    assert importance_weights(np.array([1.0, 4, 16]), 0.5).tolist() == pytest.approx([1, 0.5, 0.25])
