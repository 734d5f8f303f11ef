import os
import re
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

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


@pytest.fixture(scope="session")
def aws(tmp_path_factory):
    """The variables that lead to a MinIO server on loopback, which has the bucket `data`."""
    helpers = runpy.run_path(CHECKOUT / "tests/s3/conftest.py")
    server = helpers["Minio"](tmp_path_factory.mktemp("minio"))
    server.start()
    server.client.create_bucket(Bucket="data")
    variables = {"AWS_ACCESS_KEY_ID": helpers["KEY"], "AWS_SECRET_ACCESS_KEY": helpers["SECRET"]}
    variables |= {"AWS_ENDPOINT_URL": server.url, "AWS_METADATA_ENDPOINT": server.url}
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        yield SimpleNamespace(variables=variables, client=server.client)
    server.stop()
