"""What the grader asks of this run of pytest. The fields are those of `PytestJob`."""

import json
import os

try:
    from importlib import metadata
except ImportError:
    # Before Python 3.8, pytest depends on this package.
    import importlib_metadata as metadata

SUPPORT = os.path.dirname(os.path.abspath(__file__))
# The workers of xdist start in another folder, and inherit the variable.
WORKSPACE = os.environ.setdefault("TRIALS_WORKSPACE", os.getcwd())

with open(os.path.join(SUPPORT, "pytest-job.json"), encoding="utf-8") as file:
    JOB = json.load(file)


def in_workspace(path):
    return os.path.normpath(os.path.join(WORKSPACE, path))


def is_below(path, folder):
    return os.path.realpath(path).startswith(os.path.realpath(folder) + os.sep)


def sources_of_installed_copies():
    """Where the workspace has the modules that `pip install .` copied before the agent worked."""
    names = {
        file.parts[0]
        for package in metadata.distributions()
        if '"dir_info"' in (package.read_text("direct_url.json") or "")
        for file in package.files or []
        if file.suffix == ".py" and file.parts[0] != ".."
    }
    return [
        folder
        for folder in JOB["packageFolders"]
        if any(os.path.exists(os.path.join(in_workspace(folder), name)) for name in names)
    ]


def with_sources(folders):
    return [in_workspace(folder) for folder in dict.fromkeys([*folders, *COPIED_SOURCES])]


COPIED_SOURCES = sources_of_installed_copies()
IMPORT_FOLDERS = with_sources(JOB["importFolders"])
SUBPROCESS_FOLDERS = with_sources(JOB["subprocessFolders"])
