import os
import re
import shutil
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIVELET_WAREHOUSE", str(tmp_path / "default"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "configuration"))


@pytest.fixture(scope="session")
def plugin():
    """The logfmt example, which `cargo build` makes."""
    name = "libhivelet_logfmt.dylib" if sys.platform == "darwin" else "libhivelet_logfmt.so"
    return Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")) / "debug" / name


@pytest.fixture
def examples(tmp_path):
    """The code of a page of the manual, which runs beside the fixtures."""
    shutil.copytree(CHECKOUT / "fixtures/customers", tmp_path / "fixtures/customers")
    return lambda page: "\n".join(re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL))
