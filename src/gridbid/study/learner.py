"""The `learner` section of a study: one class for each family of algorithms."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from gridbid.study.base import Count, NonNegative, Positive, Settings, Share

Present = Literal["own_cost", "own_availability", "load", "loads", "available_capacity", "time_of_day", "period"]
Remembered = Literal[
    "last_dispatch", "last_price", "last_prices", "last_mean_price", "last_mean_bid", "last_bids", "last_line_loading"
]
Episodes = Annotated[Count, Field(le=100_000_000)]
Widths = Annotated[list[Annotated[Count, Field(le=4096)]], Field(min_length=1, max_length=8)]
Batch = Annotated[Count, Field(le=65_536)]
Discount = Annotated[Share, Field(lt=1)]


class WhatIfSettings(Settings):
    algorithm: Literal["what_if"] = "what_if"
    """Learns from the exact profits of bids that it did not make."""
    observation: list[Present] | None = None
    """What a firm sees. Left out: whatever varies and is not hidden."""
    episodes: Episodes | None = None
    """The most updates, each on a batch of fresh periods. Training stops sooner once the gap is settled."""
    hidden: Widths = [64, 64]
    """The widths of the actor's layers."""
    batch_size: Batch | None = None
    """Periods per update. Left out, it follows from how much varies and what a clearing costs."""
    actor_rate: Positive = 3e-3
    """Adam's first step size."""


class ActorCriticSettings(Settings):
    algorithm: Literal["ddpg", "td3"]
    """`td3` is `ddpg` with other defaults for `critics`, `policy_delay` and `target_noise`."""
    observation: list[Literal[Present, Remembered]] | None = None
    """What a firm sees. Left out: whatever varies and is not hidden, and with a discount its last price."""
    episodes: Episodes | None = None
    """Left out: enough for 12,000 updates of each agent."""
    updates_per_episode: Annotated[Count, Field(le=100_000)] | None = None
    """For each agent, at the episode's end. Left out: one for every 4 periods."""
    hidden: Widths = [64, 64]
    """The widths of the layers of actor and critic."""
    batch_size: Batch = 128
    """Transitions per update."""
    buffer_size: Annotated[Count, Field(le=100_000_000)] = 4_000
    """Transitions that each agent remembers."""
    discount: Discount = 0
    """The weight of the next period's value."""
    actor_rate: Positive = 3e-4
    """Adam's step size for the actor."""
    critic_rate: Positive = 2e-3
    """Adam's step size for the critic."""
    final_rate: Share = 0.02
    """The share of both rates that is left at the end, along a cosine; 1 keeps them constant."""
    soft_update: Share = 0.01
    """How far the target networks move at each update."""
    gradient_clip: Positive | None = None
    """The largest norm of a network's gradient."""
    saturation_penalty: NonNegative = 1e-4
    """On the square of the actor's output before tanh, which keeps a bid at a bound able to leave it."""
    reward_scale: Positive | None = None
    """The reward is profit over this. Left out: each agent's spread of profit before learning starts."""
    noise: NonNegative = 0.25
    """The standard deviation of exploration at first, as a share of the bid range."""
    final_noise: NonNegative = 0.03
    """The same at the end."""
    noise_hold: Share = 0.1
    """The share of the episodes before the noise starts to fall."""
    noise_decay: Share = 0.6
    """The share of the episodes over which it falls."""
    noise_shape: Literal["linear", "geometric"] = "geometric"
    """How it falls."""
    learn_from: Share = 0.03
    """The share of the episodes before the first update."""
    learn_until: Share = 1
    """The share of the episodes after which there is none."""
    standardise_every: Count | None = None
    """Transitions between refreshes of the observations' running mean and variance. Left out: never."""
    forget_on_shift: Positive | None = None
    """Keep only the newest half of the buffer when a mean evaluation bid moves by this share of its range."""
    critics: Literal[1, 2] | None = None
    """With 2, targets take the lower value. Left out: 1 for `ddpg`, 2 for `td3`."""
    policy_delay: Count | None = None
    """Critic updates for each update of the actor and targets. Left out: 1 for `ddpg`, 2 for `td3`."""
    target_noise: NonNegative | None = None
    """Smooths the target's action, as a share of the range. Left out: 0 for `ddpg`, 0.1 for `td3`."""


class TabularSettings(Settings):
    episodes: Episodes | None = None
    """Left out: enough for 10,000 periods."""
    levels: Annotated[Count, Field(ge=2, le=1000)] = 16
    """Bids, evenly spread over the range."""


class RothErevSettings(TabularSettings):
    algorithm: Literal["roth_erev"]
    """Variant Roth-Erev reinforcement."""
    recency: Share = 0.1
    """The share of every propensity that is forgotten each period."""
    experimentation: Share = 0.2
    """The weight of the bids that were not made."""
    initial_propensity: Positive = 1000
    """In money per hour."""
    temperature: Positive = 2
    """Of the softmax, in mean propensities."""


class QLearningSettings(TabularSettings):
    algorithm: Literal["q_learning"]
    """Tabular Q-learning on the last mean price."""
    rate: Share = 0.01
    """The step size."""
    discount: Discount = 0
    """The weight of the next period's value."""
    epsilon_decay: Share = 0.9993
    """The chance of a random bid is this to the power of the round, until that is 0.1."""
    final_epsilon: Share = 0.05
    """The chance from then on."""
    price_band: Positive = 10
    """The width of a state, per MWh."""


FAMILIES = {"what_if": "<what_if>", "ddpg": "<critic>", "td3": "<critic>", "roth_erev": "<re>", "q_learning": "<q>"}


def family(given: Any) -> str | None:
    algorithm = given.get("algorithm", "what_if") if isinstance(given, Mapping) else getattr(given, "algorithm", None)
    return FAMILIES.get(str(algorithm))


LearnerSettings = Annotated[
    Annotated[WhatIfSettings, Tag("<what_if>")]
    | Annotated[ActorCriticSettings, Tag("<critic>")]
    | Annotated[RothErevSettings, Tag("<re>")]
    | Annotated[QLearningSettings, Tag("<q>")],
    Discriminator(family),
]
