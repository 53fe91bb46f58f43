"""The Go and Python examples of docs/pipelines.md. Spark's is in test_spark.py."""

import subprocess
from pathlib import Path

import pytest

from support import ROOT, examples


def test_go(tmp_path: Path) -> None:
    for code, shown in examples("go"):
        (tmp_path / "main.go").write_text(code, encoding="utf-8")
        output = subprocess.check_output(["go", "run", tmp_path / "main.go"], cwd=ROOT, text=True)
        assert output == shown


def test_python(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    (tmp_path / "testdata").symlink_to(ROOT / "testdata")
    monkeypatch.chdir(tmp_path)
    for code, shown in examples("python"):
        if "pyspark" not in code:
            exec(code, {})
            assert capsys.readouterr().out == shown
