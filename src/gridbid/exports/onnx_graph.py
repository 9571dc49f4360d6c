"""One agent's policy as an ONNX graph, by the formula in docs/run-folder.md."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from gridbid.games.inputs import GRAPH_SIZE, MOST_DEVIATIONS, NODE_FEATURES, NODES

OPSET, IR_VERSION = 17, 8


class Graph:
    """Nodes under running names. An argument that is not a name becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operation: str, *arguments: Any, outputs: int = 1, **attributes: Any) -> str:
        inputs = [given if isinstance(given, str) else self._constant(given) for given in arguments]
        names = [f"{operation}_{len(self.nodes)}_{output}" for output in range(outputs)]
        self.nodes.append(helper.make_node(operation, inputs, names, **attributes))
        return names[0]

    def _constant(self, value: Any) -> str:
        array = np.asarray(value, np.int64 if isinstance(value, list) else None)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def columns(self, values: str, start: int, stop: int) -> str:
        return self("Slice", values, [start], [stop], [1])

    def clipped(self, values: str, bound: Any) -> str:
        return self("Clip", values, -bound, bound)

    def affine(self, values: str, policy: dict[str, np.ndarray], layer: int, prefix: str = "") -> str:
        weight, bias = (policy[f"{prefix}{part}_{layer}"][0] for part in ("weight", "bias"))
        return self("Add", self("MatMul", values, weight), bias)


def step_counts(policy: dict[str, np.ndarray]) -> tuple[int, int]:
    """How many of an agent's first outputs are steps, and how many belong to each generator."""
    stepped = policy["outputs"][0][np.char.startswith(policy["output_units"][0], "steps")]
    return len(stepped), len(stepped) // max(len({name.rpartition(".")[0] for name in stepped}), 1)


def onnx_model(policy: dict[str, np.ndarray], output: str, about: dict[str, str]) -> onnx.ModelProto:
    """`policy` has one agent, with no unused input or output."""
    graph, features, slots = Graph(), policy["inputs"].shape[1], policy["outputs"].shape[1]
    observation = graph("Cast", "observation", to=TensorProto.DOUBLE)
    action = _table(graph, policy, observation) if policy["kind"] == "table" else _network(graph, policy, observation)
    action = graph("Cast", action, to=TensorProto.FLOAT)
    stepped, each = step_counts(policy)
    if stepped:
        by_unit = graph("Reshape", graph.columns(action, 0, stepped), [-1, stepped // each, each])
        rising = graph("Reshape", graph("TopK", by_unit, [each], largest=0, outputs=2), [-1, stepped])
        action = graph("Concat", rising, graph.columns(action, stepped, slots), axis=1)
    graph.nodes.append(helper.make_node("Identity", [action], [output]))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size])]
        for name, size in (("observation", features), (output, slots))
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "policy", ends[0], ends[1], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="gridbid",
        producer_version=version("gridbid"),
    )
    listed = {
        "feature_names": policy["inputs"][0],
        "feature_units": policy["input_units"],
        "output_names": policy["outputs"][0],
        "output_units": policy["output_units"][0],
    }
    listed |= {"node_buses": policy["nodes"][0]} if "nodes" in policy else {}
    helper.set_model_props(
        model, about | {key: json.dumps(names.tolist(), ensure_ascii=False) for key, names in listed.items()}
    )
    onnx.checker.check_model(model)
    return model


def _zero_column(graph: Graph, observation: str) -> str:
    """One 0 for each row, even of an observation with no values."""
    rows = graph("Concat", graph("Shape", observation, end=1), [1], axis=0)
    return graph("Expand", np.zeros((1, 1)), rows)


def _table(graph: Graph, policy: dict[str, np.ndarray], observation: str) -> str:
    actions = policy["actions"][0]
    first = graph.columns(observation, 0, 1) if policy["inputs"].size else _zero_column(graph, observation)
    band = graph(
        "Clip", graph("Floor", graph("Div", first, policy["band_width"])), np.float64(0), np.float64(len(actions) - 1)
    )
    return graph("Gather", actions, graph("Reshape", graph("Cast", band, to=TensorProto.INT64), [-1]))


def _network(graph: Graph, policy: dict[str, np.ndarray], observation: str) -> str:
    slots, suggestions = policy["outputs"].shape[1], int(policy.get("suggestions", 0))
    features, steps, parts = policy["inputs"].shape[1] - suggestions * slots, int(policy["steps"]), []
    lead = GRAPH_SIZE * ("graph_weight_0" in policy)
    if features:
        scaled = graph("Div", graph("Sub", observation, policy["centre"][0]), policy["width"][0])
        scaled = graph("Cast", graph.clipped(scaled, np.float64(MOST_DEVIATIONS)), to=TensorProto.FLOAT)
        parts += _summary(graph, policy, scaled) if lead else []
        parts += (
            [_soft_steps(graph, graph.columns(scaled, lead, features), steps, features - lead)]
            if features > lead
            else []
        )
        values = graph.affine(graph("Concat", *parts, axis=1), policy, 0)
    else:
        values = graph(
            "Add", graph("Cast", _zero_column(graph, observation), to=TensorProto.FLOAT), policy["bias_0"][0]
        )
    for layer in range(1, sum(key.startswith("weight_") for key in policy)):
        values = graph.affine(graph("Relu", values), policy, layer)
    own = graph.columns(values, 0, slots)
    unit = graph(
        "Cast", graph("Tanh", own) if policy["tanh"] else graph.clipped(own, np.float32(1)), to=TensorProto.DOUBLE
    )
    action = _in_own_units(
        graph, unit, policy["knots"][0] if "knots" in policy else np.c_[policy["low"][0], policy["high"][0]]
    )
    for index in range(suggestions):
        best = graph("ArgMax", graph.columns(values, slots, slots + suggestions + 1), axis=1)
        suggested = graph.columns(observation, features + index * slots, features + (index + 1) * slots)
        action = graph("Where", graph("Equal", best, np.int64(index)), suggested, action)
    return action


def _in_own_units(graph: Graph, unit: str, knots: np.ndarray) -> str:
    """Straight lines through evenly spaced knots, as a sum of ramps."""
    parts = knots.shape[1] - 1
    place = graph("Mul", graph("Add", graph("Unsqueeze", unit, [2]), np.float64(1)), np.float64(parts / 2))
    passed = graph("Clip", graph("Sub", place, np.arange(parts, dtype=float)), np.float64(0), np.float64(1))
    return graph("Add", graph("ReduceSum", graph("Mul", passed, np.diff(knots)), [2], keepdims=0), knots[:, 0])


def _soft_steps(graph: Graph, values: str, steps: int, count: int) -> str:
    if not steps:
        return values
    middles = (2 * np.arange(steps, dtype=np.float32) + 1) / steps - 1
    ramps = graph("Mul", graph("Sub", graph("Unsqueeze", values, [2]), middles), np.float32(steps))
    return graph("Reshape", graph.clipped(ramps, np.float32(1)), [-1, count * steps])


def _summary(graph: Graph, policy: dict[str, np.ndarray], scaled: str) -> list[str]:
    first = NODES * NODE_FEATURES
    nodes = graph("Reshape", graph.columns(scaled, 0, first), [-1, NODES, NODE_FEATURES])
    links, values = (
        graph("Reshape", graph.columns(scaled, start, start + NODES**2), [-1, NODES, NODES])
        for start in (first, first + NODES**2)
    )
    means = graph("Div", links, graph("Max", graph("ReduceSum", links, [2]), np.float32(1)))
    for layer in range(sum(key.startswith("graph_weight_") for key in policy)):
        seen = graph("Concat", nodes, graph("MatMul", means, nodes), graph("MatMul", values, nodes), axis=2)
        nodes = graph("Relu", graph.affine(seen, policy, layer, "graph_"))
    return [graph("Gather", nodes, np.int64(0), axis=1), graph("ReduceMean", nodes, axes=[1], keepdims=0)]
