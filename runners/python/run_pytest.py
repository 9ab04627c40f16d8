"""Runs pytest and writes its results: run_pytest.py REPORT [ARGUMENT...], from the workspace."""

import json
import os
import sys
import tempfile
import traceback


def main():
    report, *arguments = sys.argv[1:]
    del sys.argv[1:]
    try:
        import pytest
    except ImportError as error:
        sys.exit(
            f"{sys.executable} can't import pytest: {error}. Install pytest in the task's setup, "
            "or with: python3 -m pip install pytest"
        )
    from trials_pytest_job import IMPORT_FOLDERS, JOB, in_workspace
    from trials_pytest_plugin import RESULTS

    os.chdir(in_workspace(JOB["cwd"]))
    # Last for now, so that `-p` finds the author's plugins and nothing stands in for pytest's.
    sys.path.extend(IMPORT_FOLDERS)
    plugins = []
    if JOB.get("hidden"):
        from trials_pytest_hidden import HiddenFolder, read_authors_settings

        arguments += read_authors_settings()
        plugins.append(HiddenFolder())
    arguments += ["-p", "trials_pytest_plugin", "-o", f"cache_dir={tempfile.mkdtemp()}"]
    arguments += ["--continue-on-collection-errors", "--maxfail=0", "--color=no", "--tb=short"]
    process = os.getpid()
    try:
        RESULTS.record_exit(pytest.main(arguments, plugins=plugins))
    except Exception:
        traceback.print_exc()
        RESULTS.record_error(traceback.format_exc())
    # A child that the solution forked may get here too.
    if os.getpid() == process:
        with open(report, "w") as file:
            json.dump([RESULTS.batch()], file)
    try:
        sys.stdout.flush()
    finally:
        # The solution's exit hooks and threads get no turn after the report is written.
        os._exit(0)


# A process that multiprocessing spawns imports this file again.
if __name__ == "__main__":
    main()
