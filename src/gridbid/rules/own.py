"""A function that a user gives in place of a setting. A run folder records its name and a digest, never its code."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gridbid.errors import InputError
from gridbid.rules.digest import function_digest


@dataclass(frozen=True)
class OwnRule:
    name: str
    digest: str  # the same in every process, so it can tell one run from another
    function: Callable | None = field(default=None, compare=False)  # None when read from a run folder
    contents: str = ""  # of all that the function refers to, so that a changed one is never served a compiled old one

    @classmethod
    def of(cls, function: Callable) -> "OwnRule":
        import cloudpickle

        name = getattr(getattr(function, "func", function), "__name__", type(function).__name__).strip("<>")
        try:
            contents = hashlib.sha256(cloudpickle.dumps(function)).hexdigest()
        except Exception as error:
            raise ValueError(
                f"{name} cannot be sent to a worker ({error}); let it use only numbers and arrays"
            ) from None
        return cls(name, function_digest(function), function, contents)

    def stored(self) -> dict[str, str]:
        return {"function": self.name, "digest": self.digest}

    def require(self, place: str) -> "OwnRule":
        if self.function is None:
            raise InputError(
                f"{place} was the Python function '{self.name}', and a run folder holds no code. "
                f"Pass it again from Python, with set={{'{place}': the function}}."
            )
        return self

    def __call__(self, place: str, given: Any, shape: tuple[int, ...]) -> Any:
        """Its result while JAX traces it, which is when a slip in it shows."""
        import jax.numpy as jnp

        assert self.function is not None
        try:
            result = jnp.asarray(self.function(given), float)
        except Exception as error:
            raise InputError(
                f"{place}: {self.name} fails under jax.jit with {type(error).__name__}: {str(error).splitlines()[0]} "
                "Write it with jax.numpy, using jnp.where for `if` and jnp.minimum for `min`."
            ) from None
        if result.shape != shape:
            wanted = f"one number for each generator, the shape {shape}" if shape else "one number"
            raise InputError(f"{place}: {self.name} should return {wanted}, not the shape {result.shape}.")
        return result
