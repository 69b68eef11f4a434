"""Builds the portable Windows download, on any system that has pip and micromamba.

    python windows/build.py [--out dist]

Its Python is conda-forge's build of the version that runs this script, which can therefore compile
the bytecode. The Visual C++ runtime comes with that.
"""

import argparse
import compileall
import io
import json
import py_compile
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHON = "{}.{}".format(*sys.version_info)
LARGEST_BYTES = 300_000_000
RUNTIME = ("msvcp140.dll", "msvcp140_1.dll", "vcruntime140.dll", "vcruntime140_1.dll")
NOT_NEEDED = (
    "Library", "Scripts", "Tools", "conda-meta", "etc", "include", "libs", "share", "bin", "lib",
    "**/*.pdb", "**/*.lib", "**/__pycache__", "tcl*.dll", "tk*.dll", "DLLs/_tkinter*",
    *(f"Lib/{name}" for name in ("ensurepip", "idlelib", "test", "tkinter", "turtledemo", "venv")),
    *(f"Lib/site-packages/{name}" for name in ("bin", "cmake*", "cv2/*ffmpeg*", "**/tests")),
    "Lib/site-packages/**/direct_url.json", "Lib/site-packages/pydicom/data/test_files",
)  # fmt: skip
PAGE_HEAD = """\
<!doctype html><meta charset="utf-8"><title>organoid-watch</title><style>
body { font: 16px/1.5 system-ui; max-width: 56em; margin: 2em auto; padding: 0 1em }
img { max-width: 100% } pre { overflow: auto } table { border-collapse: collapse; margin: 1em 0 }
td, th { border-top: 1px solid #ccc; padding: 0.3em 0.6em; text-align: left; vertical-align: top }
</style>
"""
START = """\
Double-click organoid-watch.exe. It opens its page in your browser, at Set-up the first time.

Your results are kept in the folder organoid-watch within your user folder, and not here. To go on
with a lab folder from elsewhere, drag that folder onto organoid-watch.exe once.

To upgrade, unzip the next version, double-click it, and delete this folder.

The manual starts at manual\\README.html. Its commands are run by command\\organoid-watch.exe.
"""


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def add_python(python, licences):
    create = ["micromamba", "create", "-qy", "--always-copy", "--no-pyc", "--platform", "win-64"]
    wanted = [f"python={PYTHON}", "vc14_runtime", "libsqlite>=3.51.3"]
    subprocess.run([*create, "-p", python, "-c", "conda-forge", *wanted], check=True)
    for record in (python / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text("utf-8"))
        texts = Path(package["extracted_package_dir"]) / "info" / "licenses"
        if package["name"] in ("pip", "setuptools", "wheel", "packaging"):
            continue
        if texts.exists():
            shutil.copytree(texts, licences / package["name"])
        yield package["name"], package["version"], package.get("license", "")
    # Beside python.exe, Windows finds them with no change to PATH.
    for library in (python / "Library" / "bin").glob("*.dll"):
        shutil.copy(library, python)
    shutil.rmtree(python / "Lib" / "site-packages")


def add_packages(packages, licences):
    # pip judges environment markers by this machine, so what Windows needs is named here.
    wanted = [name for name in PROJECT["dependencies"] if not name.startswith("onnxruntime")]
    wanted += [*PROJECT["optional-dependencies"]["mri"], "onnxruntime", "colorama", "tzdata"]
    install = ["install", "--no-compile", "--no-warn-conflicts", "--target", packages]
    pip(*install, "--platform", "win_amd64", "--only-binary=:all:", *wanted)
    pip(*install, "--no-deps", ROOT)
    for package in distributions(path=[str(packages)]):
        if package.name == "cmake":  # a wheel names it, and needs it only to be built
            continue
        for file in package.files or ():
            if (
                any(word in file.name.upper() for word in ("LICEN", "COPYING", "NOTICE"))
                and file.suffix != ".py"
            ):
                target = licences / package.name / Path(*file.parts[1:])
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file.locate(), target)
        about = package.metadata
        classified = [
            c.split(" :: ")[-1] for c in about.get_all("Classifier", ()) if "License" in c
        ]
        licence = (
            about.get("License-Expression") or ", ".join(classified) or about.get("License", "")
        )
        yield package.name, package.version, licence.partition("\n")[0]


def launcher(stub, python, module):
    """distlib's stub runs the zip at its own end, with the Python that the line between names."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        source = f'if __name__ == "__main__":\n    from {module} import main\n\n    main()\n'
        archive.writestr("__main__.py", source)
    return stub + f"#!<launcher_dir>\\{python} -I\r\n".encode() + script.getvalue()


def add_launchers(folder, scratch):
    pip("install", "--no-deps", "--target", scratch / "stubs", "distlib")
    stubs = scratch / "stubs" / "distlib"
    (folder / "command").mkdir()
    for name, stub, python, module in (
        ("organoid-watch.exe", "w64.exe", r"python\pythonw.exe", "daemon.service.launching"),
        ("command/organoid-watch.exe", "t64.exe", r"..\python\python.exe", "daemon.cli"),
    ):
        (folder / name).write_bytes(launcher((stubs / stub).read_bytes(), python, module))
    [text] = (scratch / "stubs").glob("*.dist-info/**/LICENSE*")
    shutil.copy(text, folder / "licences" / "distlib.txt")


def add_manual(folder, scratch):
    """As web pages, since Windows has nothing that shows Markdown."""
    pip("install", "--target", scratch / "markdown", "markdown")
    sys.path.append(str(scratch / "markdown"))
    from markdown import markdown

    shutil.copytree(ROOT / "docs" / "pictures", folder / "docs" / "pictures")
    for source in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        text = re.sub(r"(\]\([^):]*)\.md\b", r"\1.html", source.read_text("utf-8"))
        page = PAGE_HEAD + markdown(text, extensions=["fenced_code", "tables", "toc"])
        (folder / source.relative_to(ROOT)).with_suffix(".html").write_text(page, "utf-8")


def build(out):
    name = f"organoid-watch-{PROJECT['version']}-windows"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / name
        python, licences = folder / "python", folder / "licences"
        licences.mkdir(parents=True)
        bundled = [
            *add_python(python, licences),
            *add_packages(python / "Lib/site-packages", licences),
        ]
        lines = sorted(f"{name} {version}: {licence}\n" for name, version, licence in bundled)
        (licences / "index.txt").write_text("".join(lines), "utf-8", newline="\r\n")
        for path in [path for pattern in NOT_NEEDED for path in python.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        if missing := [dll for dll in RUNTIME if not (python / dll).exists()]:
            sys.exit(f"The Visual C++ runtime lacks {', '.join(missing)}.")
        # Unzipping changes file times, so the bytecode must not depend on them.
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        compileall.compile_dir(
            python, quiet=2, workers=0, invalidation_mode=unchecked, stripdir=folder
        )
        add_launchers(folder, Path(scratch))
        add_manual(folder / "manual", Path(scratch))
        (folder / "Start here.txt").write_text(START, "utf-8", newline="\r\n")
        made = Path(shutil.make_archive(str(out / name), "zip", scratch, name))
    if made.stat().st_size > LARGEST_BYTES:
        sys.exit(f"{made} has over {LARGEST_BYTES // 10**6} MB.")
    print(f"{made}: {made.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    build(parser.parse_args().out)
