"""The DuckDB and Python blocks of docs/recipes.md, on the files that its commands write."""

import re
import subprocess
from pathlib import Path

import duckdb
import pytest

ROOT = Path(__file__).resolve().parent.parent

# A block of code, and the text block after it that shows its output.
BLOCK = re.compile(r"(?ms)^```(sh|sql|python)\n(.*?)^```\n(?:\n*```text\n(.*?)^```$)?")


def test_recipes(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    (tmp_path / "testdata").symlink_to(ROOT / "testdata")
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall((ROOT / "docs" / "recipes.md").read_text(encoding="utf-8"))
    assert {language for language, _, _ in blocks} == {"sh", "sql", "python"}
    for language, code, shown in blocks:
        if language == "sh":  # TestDocs checks what these print.
            subprocess.check_output(["bash", "-e", "-o", "pipefail", "-c", code])
        elif language == "sql":
            rows = duckdb.sql(code).fetchall()
            assert [",".join(map(str, row)) for row in rows] == shown.splitlines()
        else:
            exec(code, {})
            assert capsys.readouterr().out == shown
