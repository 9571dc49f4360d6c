"""MADDPG beside AgileRL on one core: 3 agents, each with its own actor and central critic, and a batch of 256.

    python -m venv .venv-torch && .venv-torch/bin/pip install torch==2.13.0 agilerl==2.58.0 peft
    uv run benchmarks/maddpg_speed.py .venv-torch/bin/python

AgileRL is timed on its update alone. gridbid is timed on a whole warm run, with play, replay and evaluation.
Then the cost of not sharing is timed on `navigation-published`.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from timing import print_header, print_row

import gridbid


def warm_run(changes):
    with tempfile.TemporaryDirectory() as scratch:
        # The first run only compiles; it is as short as it can be with a buffer of the same size.
        for name, more in ("cold", {"learner.episodes": 100}), ("warm", {}):
            start, settings = time.perf_counter(), {**changes, "learner.buffer_size": 3000, **more}
            run = gridbid.train(
                "navigation-published",
                Path(scratch, name),
                seeds=1,
                set=settings,
                workers=1,
                progress=False,
                report=False,
            )
        return run.summary["seeds"][0], time.perf_counter() - start


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("python", help="a Python that has agilerl")
python = parser.parse_args().python

print_header("Width", "AgileRL parameters", "gridbid parameters", "AgileRL, updates/s", "gridbid", "Times as fast")
for width, episodes in (64, 1000), (256, 200):
    script = Path(__file__).with_name("agilerl_maddpg.py")
    rate, parameters = map(float, subprocess.check_output([python, script, str(width)], text=True).split()[-2:])
    # The smallest actor that AgileRL builds has three hidden layers.
    networks = {"hidden": [width] * 3, "critic_hidden": [width] * 2, "critic": "per_agent", "actors": "separate"}
    learner = {"algorithm": "maddpg", **networks, "replay": "uniform", "episodes": episodes, "updates_per_episode": 15}
    outcome, seconds = warm_run({"navigation.agents": 3, "learner": learner})
    ours = outcome["updates"] / 3 / seconds
    print_row(
        width, f"{parameters:,.0f}", f"{outcome['parameters']:,}", f"{rate:.0f}", f"{ours:.0f}", f"{ours / rate:.1f}"
    )

print()
print_header("Critic", "Actors", "Parameters, 4 agents", "Seconds for 5,000 episodes")
for critic, actors in ("per_agent", "separate"), ("team", "separate"), ("team", "trunk"), ("team", "shared"):
    outcome, seconds = warm_run({"learner.critic": critic, "learner.actors": actors, "learner.episodes": 5000})
    print_row(f"`{critic}`", f"`{actors}`", f"{outcome['parameters']:,}", f"{seconds:.1f}")
