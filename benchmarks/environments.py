"""Steps a second of the PettingZoo and Gymnasium environments, beside mpe2's simple_spread if it is installed."""

import contextlib
import time

from timing import print_header, print_row

import gridbid

STEPS = 5000


def rate(env):
    parallel = hasattr(env, "possible_agents")
    actions = (
        {agent: env.action_space(agent).sample() for agent in env.possible_agents}
        if parallel
        else env.action_space.sample()
    )
    for steps in 100, STEPS:
        env.reset(seed=0)
        start = time.perf_counter()
        for _ in range(steps):
            ends = env.step(actions)[2:4]
            if not env.agents if parallel else any(ends):
                env.reset()
    return STEPS / (time.perf_counter() - start)


environments = {
    "`five-units`, PettingZoo": gridbid.parallel_env("five-units"),
    "`five-units`, Gymnasium": gridbid.gym_env("five-units", "G1"),
    "`thirty-bus`, PettingZoo": gridbid.parallel_env("thirty-bus"),
    "`navigation`, 3 agents, PettingZoo": gridbid.parallel_env("navigation", set={"navigation.agents": 3}),
}
with contextlib.suppress(ImportError):
    from mpe2 import simple_spread_v4

    environments["mpe2 `simple_spread`, 3 agents"] = simple_spread_v4.parallel_env(continuous_actions=True)
print_header("Environment", "Steps a second")
for name, env in environments.items():
    print_row(name, f"{rate(env):,.0f}")
