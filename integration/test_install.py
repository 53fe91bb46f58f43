"""The main job, run outside the checkout after each way of installing."""

import hashlib
import os
import platform
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MODULE = "github.com/polyslab/polyslab"

PROGRAM = """
package main

import (
	"fmt"
	"log"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
)

func main() {
	layer, err := ingest.ReadLayer("square.wkt", ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	square, err := polyslab.New(layer, polyslab.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, x := range []float64{1, 4, 9} {
		fmt.Println(square.Locate(x, 1))
	}
}
"""


def run(*command: str | Path, cwd: Path, **environment: str) -> str:
    return subprocess.check_output(command, cwd=cwd, env=os.environ | environment, text=True)


def assert_classifies(binary: Path, folder: Path) -> None:
    """Run the binary in a folder that holds testdata/, with nothing else to lean on."""
    inputs = "testdata/countries.geojson", "testdata/cities.csv"
    run(binary, "classify", *inputs, "--keep", "continent", "-o", "out.csv", cwd=folder, PATH="")
    lines = (folder / "out.csv").read_text(encoding="utf-8").splitlines()
    assert lines[:2] == ["name,lon,lat,inside,continent", "Paris,2.35,48.86,true,Europe"]
    assert [line.split(",")[0] for line in lines if ",false," in line] == ["Valletta", "Malé"]


def test_go_install(tmp_path: Path) -> None:
    run("go", "install", "./cmd/polyslab", cwd=ROOT, GOBIN=str(tmp_path / "bin"))
    shutil.copytree(ROOT / "testdata", tmp_path / "testdata")
    assert_classifies(tmp_path / "bin/polyslab", tmp_path)


def test_release_archive(tmp_path: Path) -> None:
    system, arch = platform.system().lower(), run("go", "env", "GOARCH", cwd=ROOT).strip()
    script = ROOT / "scripts/release.sh"
    trial = {"DIST": "dist", "GOFLAGS": "-buildvcs=false", "RELEASE_GO": "local"}
    run(script, "v9.8.7", f"{system}/{arch}", cwd=tmp_path, **trial)

    name = f"polyslab-9.8.7-{system}-{arch}"
    archive = tmp_path / f"dist/{name}.tar.gz"
    listed = (tmp_path / "dist/polyslab-9.8.7.sha256").read_text().split()
    assert listed == [hashlib.sha256(archive.read_bytes()).hexdigest(), archive.name]
    run("tar", "xzf", archive, cwd=tmp_path)
    folder = tmp_path / name
    assert (folder / "LICENSE").is_file()
    assert "IOGP" in (folder / "NOTICE.md").read_text(encoding="utf-8")
    terms = (folder / "THIRD-PARTY.txt").read_text(encoding="utf-8")
    built = run("go", "version", "-m", folder / "polyslab", cwd=ROOT).splitlines()
    linked = [line.split()[1] for line in built if line.startswith("\tdep")]
    assert linked and [module for module in linked if f"== {module}/" not in terms] == []
    assert "Bigelow & Holmes" in terms  # the font of a plot
    assert "9.8.7" in run(folder / "polyslab", "--version", cwd=folder)
    assert_classifies(folder / "polyslab", folder)


def test_import_from_another_module(tmp_path: Path) -> None:
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    origin = tmp_path / "origin.git"
    run("git", "clone", "--quiet", "--bare", ROOT, origin, cwd=tmp_path)
    run("git", "branch", "installed", commit, cwd=origin)  # HEAD may be on no branch

    user = tmp_path / "user"
    user.mkdir()
    (user / "main.go").write_text(PROGRAM)
    (user / "square.wkt").write_text("POLYGON((0 0,4 0,4 4,0 4,0 0))\n")
    shutil.copy(ROOT / "go.sum", user)  # spares a look-up of every dependency's checksum
    local = {
        "GOPRIVATE": MODULE,
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{origin.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": f"https://{MODULE}",
    }
    run("go", "mod", "init", "example.com/user", cwd=user)
    run("go", "get", f"{MODULE}@{commit}", cwd=user, **local)
    output = run("go", "run", "-mod=mod", ".", cwd=user, **local)
    assert output == "0 interior\n0 boundary\n-1 exterior\n"
