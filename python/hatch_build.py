"""Builds the polyslab binary into the wheel, when Go and the Go sources are at hand."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so one wheel serves every C library. The macOS version is Go's minimum.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class BinaryHook(BuildHookInterface):  # type: ignore[type-arg]
    """Builds for the platform that GOOS and GOARCH name, by default this one."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        module = Path(self.root).parent
        if version != "editable" and (module / "go.mod").exists():
            build_data["force_include"][str(module / "LICENSE")] = "polyslab/licenses/LICENSE"
        if version == "editable" or not shutil.which("go") or not (module / "go.mod").exists():
            self.app.display_warning("no binary in this wheel: it will use polyslab on PATH")
            return
        system, arch = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
        target = f"{system}/{arch}"
        name = "polyslab.exe" if system == "windows" else "polyslab"
        binary = os.path.join(self._folder.name, name)
        stamp = f"-ldflags=-s -w -X main.version={self.metadata.version}"
        subprocess.run(
            ["go", "build", stamp, "-o", binary, "./cmd/polyslab"],
            cwd=module,
            env={**os.environ, "CGO_ENABLED": "0"},
            check=True,
        )
        build_data["force_include"][binary] = f"polyslab/bin/{name}"
        third_party = Path(self._folder.name, "THIRD-PARTY.txt")
        third_party.write_bytes(
            subprocess.check_output(
                ["go", "run", "./scripts/licenses", system, arch],
                cwd=module,
                env={k: v for k, v in os.environ.items() if k not in ("GOOS", "GOARCH")},
            )
        )
        for terms in module / "NOTICE.md", third_party:
            build_data["force_include"][str(terms)] = f"polyslab/licenses/{terms.name}"
        build_data["pure_python"] = False
        if target in PLATFORMS:
            build_data["tag"] = f"py3-none-{PLATFORMS[target]}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
