"""Maturin's build backend, with the `proftune` command added to the wheel.

Maturin packs either a module or a program. A command written in Python would be no substitute: the interpreter starts
slowly, and changes the locale variables and signal handling that the user's program inherits.
"""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import maturin

Config = Mapping[str, Any] | None
# Maturin copies the folder of this name into the wheel, and pip installs its scripts as they are.
DATA = Path("proftune._native.data")
# Otherwise maturin warns that it is not the backend.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"

build_sdist = maturin.build_sdist
get_requires_for_build_sdist = maturin.get_requires_for_build_sdist
prepare_metadata_for_build_wheel = maturin.prepare_metadata_for_build_wheel
get_requires_for_build_wheel = get_requires_for_build_editable = maturin.get_requires_for_build_wheel


def build_command(config: Config) -> str:
    """It is built with the module's package, so that maturin finds their shared crates ready."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    asked, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(config))
    cargo = ["cargo", "build", "--locked", "--package=proftune", "--package=proftune-python", "--bin=proftune"]
    cargo += [f"--{name}={value}" for name, value in vars(asked).items() if value]
    messages = subprocess.check_output([*cargo, "--message-format=json-render-diagnostics"]).splitlines()
    return next(str(path) for message in messages if (path := json.loads(message).get("executable")))


@contextmanager
def command_staged(config: Config) -> Iterator[None]:
    if not shutil.which("cargo"):
        if os.environ.get("MATURIN_NO_INSTALL_RUST"):
            raise SystemExit("Building proftune needs Rust, and cargo is not on the PATH.")
        # Maturin asks for this package when there is no Rust. It installs one in the user's cache folder.
        from puccinialin import setup_rust

        os.environ.update(setup_rust())
    try:
        (DATA / "scripts").mkdir(parents=True, exist_ok=True)
        shutil.copy(build_command(config), DATA / "scripts")
        yield
    finally:
        shutil.rmtree(DATA, ignore_errors=True)


def build_wheel(wheel_directory: str, config_settings: Config = None, metadata_directory: str | None = None) -> str:
    with command_staged(config_settings):
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


def build_editable(wheel_directory: str, config_settings: Config = None, metadata_directory: str | None = None) -> str:
    with command_staged(config_settings):
        return str(maturin.build_editable(wheel_directory, config_settings, metadata_directory))
