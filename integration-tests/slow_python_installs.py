"""The Python package in new environments outside the checkout: `make test-install`."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from conftest import DIST, ROOT
from readme_setup import blocks, run

TESTS = Path(__file__).parent


def wheel():
    (built,) = (DIST / "wheels").glob("gyre-*.whl")
    return f"{built}[iceberg]"


def from_git():
    """The last commit. Unoptimised, since the wheel is the optimised build."""
    command = blocks("docs/python.md", "sh")[0].splitlines()[1]
    return shlex.split(command.replace("/path/to/gyre", str(ROOT)))[-1]


@pytest.mark.parametrize("source", [wheel, from_git])
def test_an_installed_package_passes_the_tests(source, tmp_path, monkeypatch):
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    python = tmp_path / "venv" / "bin" / "python"
    monkeypatch.setenv("MATURIN_PEP517_ARGS", "--profile dev")
    run(python, "-m", "pip", "install", source(), folder=tmp_path)
    found = run(python, "-c", "import gyre.iceberg; print(gyre.__file__)", folder=tmp_path)
    assert Path(found.strip()).is_relative_to(tmp_path)
    assert {"py.typed", "_native.pyi"} <= set(os.listdir(Path(found).parent))

    run(python, "-m", "pip", "install", "-r", TESTS / "requirements.txt", folder=tmp_path)
    tests = (TESTS / "test_python.py", TESTS / "test_pyiceberg.py")
    run(python, "-m", "pytest", *tests, folder=tmp_path)


def test_a_data_loader_deals_each_epoch_among_its_workers(tmp_path, monkeypatch):
    conda = Path(os.environ["GYRE_TORCH"])
    # PyPI's pyarrow would load the system's C++ library, which is too old for conda's torch.
    monkeypatch.setenv("LD_PRELOAD", str(conda / "lib" / "libstdc++.so.6"))
    with_torch = conda / "bin" / "python"
    run(with_torch, "-m", "venv", "--system-site-packages", "venv", folder=tmp_path)
    python = tmp_path / "venv" / "bin" / "python"
    run(python, "-m", "pip", "install", wheel(), folder=tmp_path)
    program = TESTS / "package_programs" / "load_in_torch.py"
    run(python, program, blocks("docs/python.md", "python")[2], folder=tmp_path)
