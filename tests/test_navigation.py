"""The navigation game, and hindsight on it."""

import jax
import numpy as np
import pytest
from markets_in_process import QUIET

import gridbid
from gridbid.games.navigation import Field, NavigationGame
from gridbid.learning.actor_critic.hindsight import relabelled
from gridbid.learning.loop import advance, seeded_key
from gridbid.learning.make import make_learner
from gridbid.study.loading import load_study
from gridbid.study.navigation import Navigation

pytestmark = pytest.mark.usefixtures("unoptimised")
TARGETS = np.array([[0.0, 0], [0.5, 0]])


def game_of(**settings):
    return jax.device_put(NavigationGame(Navigation(**{"agents": 2, **settings})))


@pytest.mark.parametrize(
    ("positions", "group_goal", "individual_sum", "distance"),
    [
        ([[0.5, 0.09], [0, 0]], 1, 2, -0.045),
        ([[0.5, 0.11], [0, 0]], 0, 1, -0.055),
        ([[0, 0], [0.05, 0]], 0, 0, -0.225),  # two agents on one target is no success
    ],
)
def test_rewards(positions, group_goal, individual_sum, distance):
    state = Field(np.array(positions, float), TARGETS)
    for reward, expected in ("group_goal", group_goal), ("individual_sum", individual_sum), ("distance", distance):
        assert game_of(reward=reward).rewards(state).tolist() == pytest.approx([expected] * 2)


def test_one_agent_between_two_targets_is_no_success():
    assert not game_of().at_goal(Field(np.array([[0.05, 0], [1, 1]]), np.array([[0.0, 0], [0.1, 0]])))


def test_moves_are_limited_by_speed_and_walls():
    step = game_of().step(Field(np.array([[0.95, 0], [0, 0]]), TARGETS), np.array([[0.1, -0.05], [3, 0]]), None)
    np.testing.assert_allclose(step.state.positions, [[1, -0.05], [0.1, 0]])


def test_views():
    state = Field(np.array([[0.4, 0], [0, 0.9], [0.4, 0.1]]), np.array([[0.0, 0], [0.5, 0], [-1, 0]]))
    in_order, nearest = (np.asarray(game_of(agents=3, view=view).observe(state))[0] for view in ("fixed", "sorted"))
    np.testing.assert_allclose(in_order, [0.4, 0, -0.4, 0, 0.1, 0, -1.4, 0, -0.4, 0.9, 0, 0.1], atol=1e-12)
    np.testing.assert_allclose(nearest, [0.4, 0, 0.1, 0, -0.4, 0, -1.4, 0, 0, 0.1, -0.4, 0.9], atol=1e-12)


def test_targets_are_apart_or_on_the_circle():
    keys = jax.random.split(jax.random.key(0), 500)
    targets = np.asarray(jax.jit(jax.vmap(game_of(agents=8).reset))(keys).targets)
    gaps = np.linalg.norm(targets[:, :, None] - targets[:, None], axis=-1) + np.eye(8)
    assert gaps.min() > 0.2 and np.abs(targets).max() < 1 and abs(targets.mean()) < 0.03
    np.testing.assert_allclose(game_of(targets="fixed").reset(keys[0]).targets, [[0.5, 0], [-0.5, 0]], atol=1e-12)


@pytest.fixture(scope="module")
def played():
    """Five episodes in a buffer that holds three."""
    changes = {"navigation.view": "fixed", "navigation.agents": 2, "learner.buffer_size": 90, "learner.hidden": [4]}
    study = load_study("navigation", changes)
    game = jax.device_put(NavigationGame(study.navigation))
    learner = make_learner(study.learner, game)
    state = advance(learner, game, learner.start(game, np.random.default_rng(0)), seeded_key(0), 0, 5)[0]
    return game, state.replay, learner.row(game, state.world)


def test_the_time_limit_bootstraps_from_the_true_last_state(played):
    _, replay, like = played
    last = replay.read(np.array([29, 59, 89]), 0, like)
    assert last.continues.tolist() == [1, 1, 1]
    moved = np.clip(last.observation.positions + 0.1 * last.action, -1, 1)
    np.testing.assert_allclose(last.next_observation.positions, moved, atol=1e-6)


def test_a_relabelled_step_is_one_that_the_game_itself_would_give(played):
    game, replay, like = played
    rng = np.random.default_rng(0)
    rows, chance = rng.integers(90, size=300), rng.random((300, 4))
    steps, stored = jax.tree.map(
        np.asarray, (relabelled(game, replay, rows, like, 0.8, chance), replay.read(np.arange(90), 0, like))
    )
    positions = steps.observation[:, :, :2]
    targets = positions[:, :1] + steps.observation[:, 0, 2:6].reshape(-1, 2, 2)
    again = jax.vmap(game.step)(Field(positions, targets), 0.1 * steps.action, None)
    np.testing.assert_array_equal(steps.reward, again.rewards)
    np.testing.assert_allclose(steps.next_observation, jax.vmap(game.observe)(again.state), atol=1e-5)
    assert 0.05 < steps.reward.mean() < 0.8
    for row, goal, moved in zip(rows, targets, chance[:, 1] < 0.8, strict=True):
        later = stored.next_observation.positions[row : row // 30 * 30 + 30]
        allowed = np.r_[later, later[:, ::-1]] if moved else stored.observation.targets[row, None]
        assert np.abs(allowed - goal).max(axis=(1, 2)).min() < 1e-5


@pytest.mark.usefixtures("optimised")
def test_two_agents_learn_the_sparse_task_and_get_a_report():
    changes = {"navigation.agents": 2, "learner.episodes": 7000}
    run = gridbid.train("navigation", "run", seeds=1, set=changes, progress=False)
    (outcome,) = run.summary["seeds"]
    assert outcome["success_rate"] > 0.9 and outcome["untrained"]["success_rate"] < 0.05
    assert min(outcome["coverage"].values()) > 0.5 and outcome["updates"] == 7000 - 8
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    assert all(
        f'id="{name}"' in page for name in ("training_steps_at_goal", "training_coverage", "trajectories", "animation")
    )


@pytest.mark.parametrize(
    ("study", "changes", "words"),
    [
        ("pivotal", {"learner.algorithm": "maddpg", "learner.critic": "team"}, "needs one reward for all"),
        ("pivotal", {"learner.algorithm": "maddpg", "learner.hindsight": 0.5}, "needs a game with a goal"),
        ("pivotal", {"learner.algorithm": "ddpg", "learner.actors": "shared"}, "setting of maddpg"),
        ("navigation", {"learner.algorithm": "what_if"}, "is for markets"),
        ("navigation", {"learner.buffer_size": 10**8, "learner.episodes": 10**7}, "GB"),
    ],
)
def test_settings_that_do_not_fit_the_game_are_refused(study, changes, words):
    with pytest.raises(gridbid.InputError, match=words):
        gridbid.train(study, "run", set=changes, **QUIET)
