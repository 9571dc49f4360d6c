"""A stored policy, moved to a game whose agents, observations or actions are laid out otherwise. All go by name."""

from collections.abc import Collection, Mapping

import numpy as np

from gridbid.errors import InputError
from gridbid.games.game import Layout
from gridbid.games.inputs import GRAPH_SIZE, MOST_DEVIATIONS
from gridbid.learning.policies.policy import soft_steps

Arrays = dict[str, np.ndarray]


def transplanted(
    old: Mapping[str, np.ndarray], layout: Layout, fresh: Arrays | None = None, unneeded: Collection[str] | None = None
) -> Arrays:
    """Agents that the old policy lacks keep their `fresh` networks. Without those, it needs the very same agents,
    or all but those that are `unneeded`.
    """
    names, agents = old["agents"].tolist(), layout.agents.tolist()
    added, lost = set(agents) - set(names) - set(unneeded or ()), set(names) - set(agents) if unneeded is None else ()
    if fresh is None and (added or lost):
        told = [f"{min(odd)} is {state}" for odd, state in ((lost, "gone"), (added, "new")) if odd]
        raise InputError(
            f"the policies are for {len(names)} agents and this scenario has {len(agents)}: {' and '.join(told)}. "
            + layout.advice("agents")
        )
    if not set(names) & set(agents):
        raise InputError(f"no agent has a name from that run, such as {names[0]}. Give them the same names.")
    if fresh is not None and _kind(fresh) != _kind(old):
        raise InputError(
            f"its policies are {_kind(old)}, but the learner makes {_kind(fresh)}. Use that run's learner."
        )
    if fresh is not None and ("knots" in old) != ("knots" in fresh):
        count = {**old, **fresh}["knots"].shape[-1]
        old, fresh = ({"knots": np.linspace(one["low"], one["high"], count, axis=-1), **one} for one in (old, fresh))
    like = {**old, **(fresh or {})}
    new = (
        {key: _by_agent(key, like[key], len(agents)) for key in like if _is_weights(key)}
        if fresh
        else _blank(old, layout)
    )
    before = {key: _by_agent(key, old[key], len(names)) for key in new}
    for agent, name in enumerate(agents):
        if name in names and name not in (unneeded or ()):
            source, target = (
                {key: array[row] for key, array in arrays.items()}
                for arrays, row in ((before, names.index(name)), (new, agent))
            )
            _move_inputs(old, names.index(name), layout, agent, source, target)
            _move_outputs(old, names.index(name), layout, agent, source, target, whole=fresh is None)
    for key in new if fresh else ():
        if like[key].ndim < new[key].ndim:
            if (new[key] != new[key][0]).any():
                raise InputError(
                    "shared actors cannot start from policies that differ. Set learner.actors to separate."
                )
            new[key] = new[key][0]
    return {**like, **new, **layout._asdict()}


def of_agent(stored: Mapping[str, np.ndarray], agent: int) -> Arrays:
    weights = {key: _by_agent(key, stored[key], len(stored["agents"]))[[agent]] for key in stored if _is_weights(key)}
    return {
        **stored,
        **weights,
        **{
            key: stored[key][[agent]]
            for key in ("agents", "inputs", "outputs", "output_units", "nodes")
            if key in stored
        },
    }


def _is_weights(key: str) -> bool:
    return key in ("centre", "width", "low", "high", "knots", "actions") or "weight_" in key or "bias_" in key


def _layers(arrays: Mapping[str, np.ndarray]) -> int:
    return sum(key.startswith("weight_") for key in arrays)


def _suggestions(arrays: Mapping[str, np.ndarray]) -> int:
    return int(arrays.get("suggestions", 0))


def _kind(arrays: Mapping[str, np.ndarray]) -> str:
    if arrays["kind"] == "table":
        return "tables"
    hidden = [arrays[f"bias_{layer}"].shape[-1] for layer in range(_layers(arrays) - 1)]
    graph = "graph " * ("graph_weight_0" in arrays)
    return f"{'actor-critic' if arrays['tanh'] else 'what_if'} {graph}networks with hidden {hidden}"


def _by_agent(key: str, array: np.ndarray, agents: int) -> np.ndarray:
    """A copy, in which what was shared is each agent's own."""
    axes = 2 if "weight_" in key or key in ("actions", "knots") else 1
    return np.array(array if array.ndim > axes else np.broadcast_to(array, (agents, *array.shape)))


def _blank(old: Mapping[str, np.ndarray], layout: Layout) -> Arrays:
    (agents, features), slots, last = layout.inputs.shape, layout.outputs.shape[1], _layers(old) - 1
    if old["kind"] == "table":
        return {"actions": np.zeros((agents, old["actions"].shape[1], slots))}
    shapes = {key: [agents, *_by_agent(key, old[key], 1).shape[1:]] for key in old if _is_weights(key)}
    added = slots - old["outputs"].shape[1]
    shapes["weight_0"][1] += (features - old["inputs"].shape[1] - _suggestions(old) * added) * max(int(old["steps"]), 1)
    for key in shapes.keys() & {"low", "high", "knots", f"weight_{last}", f"bias_{last}"}:
        shapes[key][1 if key == "knots" else -1] += added
    blank = {key: np.zeros(shape, old[key].dtype) for key, shape in shapes.items()}
    return blank | {"centre": np.zeros((agents, features)), "width": np.ones((agents, features))}


def _move_inputs(
    old: Mapping[str, np.ndarray], row: int, layout: Layout, agent: int, source: Arrays, target: Arrays
) -> None:
    if old["kind"] == "table":
        return
    last, steps, labels = _layers(old) - 1, int(old["steps"]), old["inputs"][row].tolist()
    labels = labels[: len(labels) - _suggestions(old) * old["outputs"].shape[1]]
    for key in source.keys() - {
        "centre",
        "width",
        "low",
        "high",
        "knots",
        "weight_0",
        f"weight_{last}",
        f"bias_{last}",
    }:
        target[key][:] = source[key]
    # The first rows of the first layer take what a graph network made of the observation's first values.
    graph, each, place = (
        GRAPH_SIZE * ("graph_weight_0" in old),
        max(steps, 1),
        {name: at for at, name in enumerate(layout.inputs[agent].tolist())},
    )
    lead = len(source["weight_0"]) - (len(labels) - graph) * each
    target["weight_0"][:lead], target["weight_0"][lead:] = source["weight_0"][:lead], 0
    for column, label in enumerate(labels):
        rows = source["weight_0"][lead + (column - graph) * each :][:each]
        if label and label in place:
            target["centre"][place[label]], target["width"][place[label]] = (
                source["centre"][column],
                source["width"][column],
            )
            if column >= graph:
                target["weight_0"][lead + (place[label] - graph) * each :][:each] = rows
        elif not label or layout.may_be_gone(label):
            zero = np.clip(-source["centre"][[column]] / source["width"][column], -MOST_DEVIATIONS, MOST_DEVIATIONS)
            target["bias_0"] += np.asarray(soft_steps(zero, steps)) @ rows
        else:
            raise InputError(f"{old['agents'][row]} observes {label}, which this scenario lacks. Put it back.")


def _move_outputs(
    old: Mapping[str, np.ndarray], row: int, layout: Layout, agent: int, source: Arrays, target: Arrays, whole: bool
) -> None:
    labels, last = old["outputs"][row].tolist(), _layers(old) - 1
    for key in source.keys() & {f"weight_{last}", f"bias_{last}"}:
        # The outputs after the slots score the suggestions. A policy that knew none goes on with its own action.
        scores = target[key][..., layout.outputs.shape[1] :]
        scores[:] = (
            source[key][..., len(labels) :] if _suggestions(old) else (key[0] == "b") * np.arange(scores.shape[-1])
        )
    for slot, label in enumerate(layout.outputs[agent].tolist()):
        if label and label in labels:
            was, now = old["output_units"][row, labels.index(label)], layout.output_units[agent, slot]
            if was != now:
                raise InputError(f"{label} learned actions in '{was}', not '{now}'. {layout.advice('output units')}")
            for key in source.keys() & {"low", "high", "actions", f"weight_{last}", f"bias_{last}"}:
                target[key][..., slot] = source[key][..., labels.index(label)]
            if "knots" in source:
                target["knots"][slot] = source["knots"][labels.index(label)]
        elif label and whole:
            raise InputError(f"{layout.agents[agent]} has no policy for {label}. {layout.advice('outputs')}")
