"""The `learner` section of a study: one class for each family of algorithms."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from gridbid.study.base import Count, NonNegative, Positive, Settings, Share

Own = Literal["own_cost", "own_availability", "own_charge", "own_standing", "residual_demand"]
Common = Literal[
    "load", "loads", "available_capacity", "availabilities", "spare_capacity", "mean_cost", "price_outlook"
]
Present = Literal[Own, Common, "time_of_day", "period", "periods_left", "charge_worth"]
Remembered = Literal[
    "last_dispatch", "last_price", "last_prices", "last_mean_price", "last_mean_bid", "last_bids", "last_line_loading"
]
Episodes = Annotated[Count, Field(le=100_000_000)]
Widths = Annotated[list[Annotated[Count, Field(le=4096)]], Field(min_length=1, max_length=8)]
Batch = Annotated[Count, Field(le=65_536)]
Discount = Annotated[Share, Field(lt=1)]
CENTRAL = ("maddpg", "matd3")
NEED_CENTRAL = ("critic", "actors", "hindsight")


class WhatIfSettings(Settings):
    algorithm: Literal["what_if"] = "what_if"
    """Learns from the exact profits of bids that it did not make."""
    observation: list[Present] | None = None
    """What a firm sees. Left out: whatever varies and is not hidden."""
    episodes: Episodes | None = None
    """The most updates, each on a batch of fresh periods. Training stops sooner once the gap is settled."""
    hidden: Widths = [64, 64]
    """The widths of the actor's layers."""
    network: Literal["plain", "graph"] = "plain"
    """A graph network first passes messages along the lines around the firm."""
    actors: Literal["separate", "shared"] | None = None
    """`shared` is one policy for all firms, which also sees `own_standing`. Left out: `shared` in a large fleet."""
    batch_size: Batch | None = None
    """Periods per update. Left out, it follows from how much varies and what a clearing costs."""
    actor_rate: Positive = 3e-3
    """Adam's first step size."""


class ActorCriticSettings(Settings):
    algorithm: Literal["ddpg", "td3", "maddpg", "matd3"]
    """With `ma`, critics see all agents. `td3` has other defaults for `twins`, `policy_delay` and `target_noise`."""
    critic: Literal["per_agent", "team", "symmetric"] | None = None
    """For `maddpg` and `matd3`. Left out: `team` where rewards are shared, or else `per_agent`."""
    actors: Literal["separate", "trunk", "shared"] | None = None
    """For `maddpg` and `matd3`: `trunk` shares all but each agent's last layer. Left out: `separate`."""
    observation: list[Literal[Present, Remembered]] | None = None
    """What a firm sees. Left out: whatever varies and is not hidden, and with a discount its last price."""
    episodes: Episodes | None = None
    """Left out: enough for 12,000 updates of each agent."""
    updates_per_episode: Annotated[Count, Field(le=100_000)] | None = None
    """For each agent, at the episode's end. Left out: one for every 4 periods."""
    hidden: Widths = [64, 64]
    """The widths of the actor's layers."""
    network: Literal["plain", "graph"] = "plain"
    """A graph network first passes messages along the lines around the firm, in both actor and critic."""
    critic_hidden: Widths | None = None
    """The critic's. Left out: the same."""
    batch_size: Batch = 128
    """Transitions per update."""
    buffer_size: Annotated[Count, Field(le=100_000_000)] = 4_000
    """Transitions that each agent remembers."""
    replay: Literal["uniform", "prioritized"] = "uniform"
    """Prioritized replay samples a transition by its last TD error."""
    priority_exponent: Share = 0.6
    """The chance of a sample goes with its TD error to this power."""
    importance_exponent: Share = 0.4
    """How fully importance weights undo that at first; it rises to 1 by the end."""
    hindsight: Share = 0
    """The share of samples whose goal becomes what the team later achieved. For games with a goal."""
    discount: Discount = 0
    """The weight of the next period's value. With storage it is 0.99 if left out."""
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
    """On the actor's squared output before tanh, so that a bid can leave a bound. With storage: 0.002."""
    reward_scale: Positive | None = None
    """The reward is profit over this. Left out: each agent's spread of profit before learning starts."""
    noise: NonNegative = 0.25
    """The standard deviation of exploration at first, as a share of the bid range."""
    final_noise: NonNegative = 0.03
    """The same at the end."""
    noise_hold: Share = 0.1
    """The share of the episodes before the noise starts to fall."""
    noise_decay: NonNegative = 0.6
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
    twins: Literal[1, 2] | None = None
    """Copies of each critic; targets take the lower value. Left out: 1 for `ddpg`, 2 for `td3`."""
    policy_delay: Count | None = None
    """Critic updates for each update of the actor and targets. Left out: 1 for `ddpg`, 2 for `td3`."""
    target_noise: NonNegative | None = None
    """Smooths the target's action, as a share of the range. Left out: 0 for `ddpg`, 0.1 for `td3`."""

    @property
    def is_central(self) -> bool:
        return self.algorithm in CENTRAL

    @model_validator(mode="after")
    def _sharing_needs_a_central_critic(self) -> Self:
        for key in NEED_CENTRAL:
            if getattr(self, key) and not self.is_central:
                raise ValueError(f"{key} is a setting of maddpg and matd3; remove it, or change the algorithm")
        if self.network == "graph" and (self.is_central or self.standardise_every):
            raise ValueError("a graph network is for ddpg, td3 and what_if, and without standardise_every")
        return self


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


FAMILIES = {
    "what_if": "<what_if>",
    **dict.fromkeys(("ddpg", "td3", *CENTRAL), "<critic>"),
    "roth_erev": "<re>",
    "q_learning": "<q>",
}


def family(given: Any) -> str | None:
    algorithm = given.get("algorithm", "what_if") if isinstance(given, Mapping) else getattr(given, "algorithm", None)
    return FAMILIES.get(str(algorithm))


def inherited(settings: Mapping[str, Any], algorithm: Any) -> dict[str, Any]:
    """Those of a study's learner settings that still apply when its algorithm is changed."""
    if family(settings) != family({"algorithm": algorithm}):
        return {}
    return {key: value for key, value in settings.items() if algorithm in CENTRAL or key not in NEED_CENTRAL}


LearnerSettings = Annotated[
    Annotated[WhatIfSettings, Tag("<what_if>")]
    | Annotated[ActorCriticSettings, Tag("<critic>")]
    | Annotated[RothErevSettings, Tag("<re>")]
    | Annotated[QLearningSettings, Tag("<q>")],
    Discriminator(family),
]
