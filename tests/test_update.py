"""The actor-critic update, against the same sums done by hand in NumPy."""

import jax
import numpy as np
import pytest

from gridbid.games.game import Spaces
from gridbid.learning.actor_critic.normaliser import Normaliser
from gridbid.learning.actor_critic.replay import Transition
from gridbid.learning.actor_critic.rollout import Exploration
from gridbid.learning.actor_critic.teams import Teams
from gridbid.learning.actor_critic.update import Batch, Update

pytestmark = pytest.mark.usefixtures("unoptimised")

BATCH, FEATURES, DISCOUNT = 16, 3, 0.9
ACTOR_RATE, CRITIC_RATE, SOFT, CLIP = 1e-2, 3e-2, 0.1, 0.05


def spaces(agents):
    action, seen = np.ones((agents, 1)), np.ones((agents, FEATURES))
    return Spaces(-action, action, action > 0, -seen, seen)


def setting(agents=1, critic="own", actors="separate", twins=1):
    rng = np.random.default_rng(0)
    teams = Teams(agents, critic, actors, twins, (5, 4), (6, 7))
    team, other = (jax.tree.map(lambda leaf: leaf[0], teams.new(rng, spaces(agents), with_slow=True)) for _ in range(2))
    team = type(team)(*(own._replace(slow=slow.slow) for own, slow in zip(team, other, strict=True)))
    shapes = (agents, FEATURES), (agents, 1), (agents,), (), (agents, FEATURES)
    steps = Transition(*(rng.uniform(-1, 1, (BATCH, *shape)).astype(np.float32) for shape in shapes))
    return team, steps._replace(continues=(steps.continues > -0.5).astype(np.float32)), np.ones((agents, 1), bool)


def update(**options):
    return Update(*np.array([DISCOUNT, ACTOR_RATE, CRITIC_RATE, SOFT], np.float32), **options)


def act(w, x):
    h1 = np.maximum(x @ w[0] + w[1], 0)
    h2 = np.maximum(h1 @ w[2] + w[3], 0)
    return np.tanh(h2 @ w[4] + w[5]), h1, h2


def value(w, x, a):
    h1 = np.maximum(x @ w[0] + w[1], 0)
    h2 = np.maximum(np.c_[h1, a] @ np.r_[w[2], w[6]] + w[3], 0)
    return h2 @ w[4] + w[5], h1, h2


def backpropagate(w, x, h1, h2, slope):
    second = slope @ w[4].T * (h2 > 0)
    first = second @ w[2].T * (h1 > 0)
    return [x.T @ first, first.sum(0), h1.T @ second, second.sum(0), h2.T @ slope, slope.sum(0)], second


def adam(weights, slopes, moments, step, rate):
    norm = np.sqrt(sum((slope**2).sum() for slope in slopes))
    assert norm > CLIP
    for index, slope in enumerate(slopes):
        mean, square = moments[index] = (
            0.9 * moments[index][0] + 0.1 * slope * CLIP / norm,
            0.999 * moments[index][1] + 0.001 * (slope * CLIP / norm) ** 2,
        )
        weights[index] = weights[index] - rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)


def test_ddpg_updates_agree_with_numpy():
    team, steps, mask = setting()
    actor, slow_actor, critic, slow_critic = (
        [np.array(leaf, float) for leaf in jax.tree.leaves(weights)] for trained in team for weights in trained[:2]
    )
    x, a, reward, following = steps.observation[:, 0], steps.action[:, 0], steps.reward, steps.next_observation[:, 0]
    actor_moments, critic_moments = [(0, 0)] * 6, [(0, 0)] * 7
    compiled = jax.jit(update(gradient_clip=np.float32(CLIP)).__call__)
    for step in 1, 2, 3:
        target = (
            reward
            + DISCOUNT * steps.continues[:, None] * value(slow_critic, following, act(slow_actor, following)[0])[0]
        )
        q, h1, h2 = value(critic, x, a)
        slopes, second = backpropagate(critic, x, h1, h2, 2 * (q - target) / BATCH)
        adam(critic, [*slopes, a.T @ second], critic_moments, step, CRITIC_RATE)
        chosen, g1, g2 = act(actor, x)
        _, second = backpropagate(critic, x, *value(critic, x, chosen)[1:], np.full((BATCH, 1), -1 / BATCH))
        adam(
            actor,
            backpropagate(actor, x, g1, g2, second @ critic[6].T * (1 - chosen**2))[0],
            actor_moments,
            step,
            ACTOR_RATE,
        )
        slow_actor, slow_critic = (
            [old + SOFT * (new - old) for old, new in zip(slow, fast, strict=True)]
            for slow, fast in ((slow_actor, actor), (slow_critic, critic))
        )

        team, learned = compiled(team, Batch(steps), mask)
        assert (learned.q[0], learned.loss[0]) == pytest.approx((q.mean(), ((q - target) ** 2).mean()), rel=1e-4)
        ours = jax.tree.leaves([trained[:2] for trained in team])
        for leaf, expected in zip(ours, [*actor, *slow_actor, *critic, *slow_critic], strict=True):
            np.testing.assert_allclose(leaf, expected, atol=2e-5)


def test_td3_takes_the_lower_twin_at_a_noisy_action_and_delays_the_actor():
    team, steps, mask = setting(twins=2)
    noise = np.random.default_rng(1).normal(0, 1, steps.action.shape).astype(np.float32)
    following, batch, delayed = steps.next_observation[:, 0], Batch(steps, None, noise), update(policy_delay=2)
    action = np.clip(act(jax.tree.leaves(team.actors.slow), following)[0] + noise[:, 0], -1, 1)
    lower = np.minimum(*(value(jax.tree.leaves(twin), following, action)[0] for twin in team.critics.slow))
    expected = steps.reward + DISCOUNT * steps.continues[:, None] * lower
    np.testing.assert_allclose(delayed.target(team, batch, mask), expected, atol=1e-6)

    compiled = jax.jit(delayed.__call__)
    once = compiled(team, batch, mask)[0]
    twice = compiled(once, batch, mask)[0]
    assert [int(state.actors.adam.count) for state in (once, twice)] == [0, 1]
    np.testing.assert_array_equal(once.critics.slow[0].action_weight, team.critics.slow[0].action_weight)


def test_importance_weights_scale_each_samples_loss():
    team, steps, _ = setting()
    weights, target = np.linspace(0, 1, BATCH, dtype=np.float32), steps.reward
    q = value(jax.tree.leaves(team.critics.weights), steps.observation[:, 0], steps.action[:, 0])[0]
    loss, learned = update().critic_loss(team.critics.weights, Batch(steps, weights), target)
    assert float(loss) == pytest.approx(float((weights * (q - target)[:, 0] ** 2).mean()), rel=1e-5)
    np.testing.assert_allclose(learned.errors, np.abs(q - target)[:, 0], atol=1e-6)


def test_in_maddpg_each_actor_climbs_its_own_critic_while_the_others_act_as_they_did():
    team, steps, mask = setting(agents=2, critic="per_agent")
    expected = 0
    for agent in range(2):
        actor, critic = ([leaf[agent] for leaf in jax.tree.leaves(trained.weights)] for trained in team)
        actions = steps.action[..., 0].copy()
        actions[:, agent] = act(actor, steps.observation[:, agent])[0][:, 0]
        expected -= value(critic, steps.observation.reshape(BATCH, -1), actions)[0].mean()
    loss = update(critic_each=True).actor_loss(team.actors.weights, team.critics.weights[0], steps, mask)
    assert float(loss) == pytest.approx(float(expected), rel=1e-5)


def test_a_symmetric_critic_ignores_the_order_of_agents():
    team, steps, _ = setting(agents=3, critic="symmetric", actors="shared")
    critic = team.critics.weights[0]
    values = critic(steps.observation, steps.action)
    np.testing.assert_allclose(critic(steps.observation[:, ::-1], steps.action[:, ::-1]), values, atol=1e-6)
    assert np.abs(critic(steps.observation, steps.action[:, ::-1]) - values).max() > 1e-4


@pytest.mark.parametrize(("actors", "count"), [("separate", 3 * 49), ("trunk", 44 + 3 * 5), ("shared", 49)])
def test_sharing_sets_the_count_of_parameters(actors, count):
    assert sum(leaf.size for leaf in jax.tree.leaves(setting(3, "team", actors)[0].actors.weights)) == count


def test_noise_holds_falls_and_then_stays():
    linear, geometric = (Exploration(0.4, 0.04, 0.1, 0.5, geometric=shape) for shape in (False, True))
    assert [linear(progress) for progress in (0.0, 0.1, 0.35, 0.6, 1.0)] == pytest.approx([0.4, 0.4, 0.22, 0.04, 0.04])
    assert geometric(0.35) == pytest.approx(0.016**0.5)


def test_observations_are_standardised_only_at_each_refresh():
    batches = np.random.default_rng(0).normal(0.3, 0.5, (3, 40, 1, FEATURES))
    normaliser, centres = Normaliser.new(spaces(1)), []
    for batch in batches:
        normaliser = normaliser.with_observations(batch, spaces(1), 70)
        centres.append(normaliser.scaling.centre)
    np.testing.assert_allclose(centres, [np.zeros((1, FEATURES)), *[batches[:2].mean(axis=(0, 1))] * 2])
    np.testing.assert_allclose(normaliser.scaling.width, batches[:2].std(axis=(0, 1)))
