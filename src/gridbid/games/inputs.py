"""What every network takes for granted of its inputs."""

from typing import Any

# Scaled inputs stop here, so that one price spike cannot saturate a network.
MOST_DEVIATIONS = 10
# An observation may begin with a graph: its nodes, then its links, then a value on each link.
NODES = 10
NODE_FEATURES = 4
GRAPH_SIZE = NODES * (NODE_FEATURES + 2 * NODES)


def split_graph(observation: Any) -> tuple[Any, Any, Any, Any]:
    """Nodes as [..., node, feature], links and their values as [..., node, node], and the rest of the observation."""
    batch, first = observation.shape[:-1], NODES * NODE_FEATURES
    pairs = observation[..., first:GRAPH_SIZE].reshape(*batch, 2, NODES, NODES)
    nodes = observation[..., :first].reshape(*batch, NODES, NODE_FEATURES)
    return nodes, pairs[..., 0, :, :], pairs[..., 1, :, :], observation[..., GRAPH_SIZE:]
