import os
from pathlib import Path

import jax
import pytest
from hypothesis import settings

CACHE = Path(__file__).parent.parent / ".compiled_cache"
os.environ["GRIDBID_CACHE"] = str(CACHE)
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_compilation_cache_dir", str(CACHE / "tests"))
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="module")
def few_loaded_programs():
    """Each compiled program takes memory maps, of which a process has a limited number."""
    yield
    jax.clear_caches()
