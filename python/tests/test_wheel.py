"""The package as users install it."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import polyslab
from support import COUNTRIES, ROOT, examples

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]
JOB = """
import polyslab, pyarrow
with polyslab.Classifier("countries.geojson", keep=["name"]) as countries:
    print(countries.classify(pyarrow.table({"lon": [2.35], "lat": [48.86]}))["name"][0])
"""


def build(source: Path, folder: Path) -> Path:
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, source], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def install_and_run(wheel: Path, folder: Path, path: str) -> str:
    """Run the job in a new environment that has the wheel, NumPy and pyarrow alone."""
    venv.create(folder / "env", symlinks=True)
    python = folder / "env/bin/python"
    subprocess.run([*PIP, "--python", python, "install", *OFFLINE, wheel], check=True)
    (packages,) = folder.glob("env/lib/*/site-packages")
    for name in "numpy", "pyarrow":
        (packages / name).symlink_to(Path(sysconfig.get_path("platlib"), name))
    shutil.copy(COUNTRIES, folder)
    return subprocess.check_output([python, "-c", JOB], cwd=folder, env={"PATH": path}, text=True)


def test_wheel_carries_the_binary(tmp_path: Path) -> None:
    wheel = build(ROOT / "python", tmp_path)
    assert not wheel.name.endswith("-any.whl")
    assert install_and_run(wheel, tmp_path, path="") == "France\n"
    (package,) = tmp_path.glob("env/lib/*/site-packages/polyslab")
    assert (package / "py.typed").exists()
    terms = package / "licenses"
    assert {file.name for file in terms.iterdir()} == {"LICENSE", "NOTICE.md", "THIRD-PARTY.txt"}
    assert "Apache License" in (terms / "THIRD-PARTY.txt").read_text(encoding="utf-8")
    version = subprocess.check_output([package / "bin/polyslab", "--version"], text=True)
    assert polyslab.__version__ in version

    # With geopandas beside it too, and whatever that needs.
    (package.parent / "libraries.pth").write_text(sysconfig.get_path("platlib"))
    shutil.copytree(ROOT / "testdata", tmp_path / "testdata")
    ((code, shown),) = examples("python", "README.md")
    command, environment = [tmp_path / "env/bin/python", "-c", code], os.environ | {"PATH": ""}
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == shown


def test_wheel_without_a_binary_uses_path(tmp_path: Path) -> None:
    source = shutil.copytree(ROOT / "python", tmp_path / "no-go-sources/python")
    wheel = build(source, tmp_path)
    assert wheel.name.endswith("-any.whl")
    assert install_and_run(wheel, tmp_path, path=os.environ["PATH"]) == "France\n"
