# The same pytrees hold NumPy arrays outside `jit` and JAX arrays inside it, so mypy is told to accept either.
from typing import Annotated as Bool
from typing import Annotated as Float
from typing import Annotated as Int
from typing import Annotated as UInt
from typing import Any, TypeAlias

__all__ = ["Array", "Bool", "Float", "Int", "PRNGKeyArray", "UInt"]

Array: TypeAlias = Any
PRNGKeyArray: TypeAlias = Any
