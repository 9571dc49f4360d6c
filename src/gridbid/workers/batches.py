"""Seeds and variants of one shape, advanced by one program. That is how a GPU is kept busy."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from gridbid.learning.loop import advance
from gridbid.workers.training import Training


def advance_together(trainings: Sequence[Training]) -> None:
    alike = defaultdict(list)
    for training in trainings:
        leaves, structure = jax.tree.flatten((training.learner, training.game, training.state))
        alike[structure, tuple(leaf.shape for leaf in leaves)].append(training)
    for group in alike.values():
        if spans := [training.next_block() for training in group if not training.finished]:
            _advance_group(group, min(spans))


def _advance_group(group: list[Training], span: tuple[int, int]) -> None:
    """All play the same episodes, so that no loop's length is batched. Those that are elsewhere drop the result."""
    settings, structure = zip(*(jax.tree.flatten((training.learner, training.game)) for training in group), strict=True)
    # What all share stays unbatched: a batched count or condition would make XLA copy the replay at every step.
    columns = [[np.asarray(leaf) for leaf in column] for column in zip(*settings, strict=True)]
    differs = tuple(any(not np.array_equal(leaf, column[0], equal_nan=True) for leaf in column) for column in columns)
    leaves = [
        np.stack(column) if odd else first for column, first, odd in zip(columns, settings[0], differs, strict=True)
    ]
    keys = np.stack([training.key for training in group])
    states, logs = _advance_all(
        structure[0], differs, leaves, _stack([training.state for training in group]), keys, *span
    )
    logs = jax.tree.map(np.asarray, logs)
    for index, training in enumerate(group):
        if not training.finished and training.next_block() == span:
            with training.trying_a_block():
                training.finish_block(_row(states, index), jax.tree.map(lambda leaf, index=index: leaf[index], logs))


@functools.partial(jax.jit, static_argnums=(0, 1), donate_argnames="states")
def _advance_all(
    structure: Any, differs: tuple[bool, ...], leaves: list, states: Any, keys: Any, first: int, last: int
) -> Any:
    def one(leaves: list, state: Any, key: Any) -> Any:
        return advance(*jax.tree.unflatten(structure, leaves), state, key, first, last)

    return jax.vmap(one, ([0 if odd else None for odd in differs], 0, 0))(leaves, states, keys)


@jax.jit
def _stack(states: list) -> Any:
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *states)


@jax.jit
def _row(states: Any, index: int) -> Any:
    return jax.tree.map(lambda leaf: leaf[index], states)
