"""Makes .venv and installs the project into it: python .ci/install.py [EXTRA,...]

This must run on any Python 3, to be able to say that it is the wrong one.
"""

import json
import os
import subprocess
import sys

OLDEST, NEWEST = (3, 11), (3, 14)  # PettingZoo allows no newer one
ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
PYTHON = os.path.join(".venv", "Scripts" if os.name == "nt" else "bin", "python")
PIP_INSTALL = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--constraint", "constraints.txt"]
TORCH_FOR_CPU = "https://download.pytorch.org/whl/cpu"


def check_python(version):
    if not OLDEST <= version <= NEWEST:
        sys.exit(
            f"Python {version[0]}.{version[1]} is too {'old' if version < OLDEST else 'new'}: kostky needs "
            f"{OLDEST[0]}.{OLDEST[1]} to {NEWEST[0]}.{NEWEST[1]}. Name another, as in: make demo PYTHON=python3.12"
        )


def answer(*command):
    """Return what a command prints, or None if it fails."""
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL).decode()
    except (OSError, subprocess.CalledProcessError):
        return None


def make_venv():
    """Keep a .venv only if it is whole, and of this Python."""
    if answer(PYTHON, "-c", "import pip, sys; print(sys.version, end='')") == sys.version:
        return
    print("Making .venv", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", ".venv"]):
        sys.exit("Python cannot make a virtual environment. On Debian and Ubuntu, install the package python3-venv.")


def prefer_torch_for_cpu():
    """On Linux, PyPI's torch brings gigabytes of CUDA, which nothing here uses."""
    report = answer(*PIP_INSTALL, "--quiet", "--dry-run", "--no-deps", "--report", "-", "torch")
    planned = json.loads(report)["install"] if report else []
    needs_cuda = any("nvidia" in need for torch in planned for need in torch["metadata"].get("requires_dist", ()))
    if needs_cuda and subprocess.call(
        [*PIP_INSTALL, "--no-deps", "--retries=1", "--index-url", TORCH_FOR_CPU, "torch"]
    ):
        print("torch's CPU build is out of reach, so pip will download the CUDA build: several GB.", flush=True)


def main(extras=""):
    check_python(sys.version_info[:2])
    os.chdir(ROOT)
    make_venv()
    if sys.platform == "linux" and "train" in extras.split(","):
        prefer_torch_for_cpu()
    if subprocess.call([*PIP_INSTALL, "--editable", f".[{extras}]" if extras else "."]):
        sys.exit("pip could not install the project, for the reason above. Run this again to carry on.")


if __name__ == "__main__":
    main(*sys.argv[1:])
