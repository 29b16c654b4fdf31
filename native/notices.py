"""Prints the licences of the crates that are linked into the JNI library, on any platform."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
PLATFORMS = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "aarch64-apple-darwin"]
HEADING = """\
Gyre's native library contains the Rust standard library (MIT OR Apache-2.0) and the crates below.
Where the Apache License 2.0 is a choice and no text follows, Gyre takes it: see META-INF/LICENSE.
"""


def cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--locked"]
    return subprocess.check_output(command, cwd=Path(__file__).parent, encoding="utf-8")


def main() -> None:
    tree = cargo(
        *["tree", "--package=gyre-jni", "--edges=normal,no-proc-macro", "--prefix=none"],
        *(f"--target={platform}" for platform in PLATFORMS),
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates_by_text = defaultdict(list)
    print(HEADING)
    for crate in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        if crate["source"] is None or (crate["name"], f"v{crate['version']}") not in linked:
            continue
        name = f"{crate['name']} {crate['version']}"
        print(f"{name}: {crate['license']}")
        # Also in subfolders, where a crate keeps the C library that it wraps.
        files = Path(crate["manifest_path"]).parent.rglob("*")
        found = sorted(f for f in files if LICENCE_FILE.match(f.name) and f.is_file())
        if not found and "Apache-2.0" not in crate["license"]:
            raise SystemExit(f"{name} comes without the text of its licence")
        for file in found:
            text = file.read_text(encoding="utf-8").strip()
            # zstd also offers the GPL, which its crate does not take.
            if "GPL" in crate["license"] or not text.startswith("GNU GENERAL PUBLIC LICENSE"):
                crates_by_text[text].append(f"{name} ({file.name})")
    for text, crates in crates_by_text.items():
        print("", "=" * 80, *crates, "=" * 80, "", text, sep="\n")


if __name__ == "__main__":
    main()
