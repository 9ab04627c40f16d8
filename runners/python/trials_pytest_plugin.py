"""The plugin that fences a run of pytest. It is loaded in each worker of xdist too.

It is imported before pytest starts, which would warn of that but for PYTEST_DONT_REWRITE.
"""

import os
import sys
import types

import pytest
from trials_pytest_job import IMPORT_FOLDERS, JOB, SUBPROCESS_FOLDERS
from trials_pytest_results import Results, describe
from trials_pytest_trust import checks_were_replaced, untrusted_plugins

CANARY = JOB["canary"]
RESULTS = Results()
LINTERS = "black flake8 flakes isort mypy pep8 pycodestyle pydocstyle pylint ruff".split()
LINTER_PACKAGES = {f"pytest_{name}" for name in LINTERS}
blocked = []


def pytest_addoption(pluginmanager):
    # This is the only hook that runs before pytest loads the plugins of entry points.
    for name in untrusted_plugins():
        if not pluginmanager.has_plugin(name) and not pluginmanager.is_blocked(name):
            pluginmanager.set_blocked(name)
            blocked.append(name)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config):
    # The author's `pytest_plugins` may still ask for one by name.
    for name in blocked:
        early_config.pluginmanager._name2plugin.pop(name, None)
    # Coverage is no test, so pytest-cov gets nothing to measure.
    early_config.known_args_namespace.cov_source = []
    put_project_on_path()
    outcome = yield
    error = outcome.excinfo and outcome.excinfo[1]
    if type(error).__name__ == "ConftestImportFailure":
        RESULTS.record_broken_conftest(error)


def put_project_on_path():
    """Puts the folders where `python -m pytest` has its own: behind those of `pythonpath`."""
    for folder in IMPORT_FOLDERS:
        if folder in sys.path:
            del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]
    support = os.path.dirname(__file__)
    start = sys.path.index(support) if support in sys.path else 0
    sys.path[start:start] = IMPORT_FOLDERS


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # Stopping at the first failure would hide the other results, and the canary.
    config.option.stepwise = config.option.stepwise_skip = config.option.stepwise_reset = False
    if not hasattr(config, "workerinput"):
        RESULTS.root = str(config.rootdir)
        config.pluginmanager.register(RESULTS)


@pytest.hookimpl(tryfirst=True)
def pytest_collection():
    # This waits until xdist has started its workers, whose pytest must not come from here.
    inherited = os.environ.get("PYTHONPATH")
    if SUBPROCESS_FOLDERS:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*SUBPROCESS_FOLDERS, inherited]))


def pytest_collection_modifyitems(items):
    items[:] = [
        item for item in items if type(item).__module__.split(".")[0] not in LINTER_PACKAGES
    ]


def canary():
    raise AssertionError


class CanaryModule(pytest.Module):
    """Hooks may take it for granted that a test has a module."""

    def _getobj(self):
        module = types.ModuleType(CANARY)
        module.__file__ = __file__
        return module


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session):
    # Last, and after all selecting and shuffling, so the solution's code has had its turn.
    name = f"{CANARY}.py"
    if hasattr(session, "path"):
        module = CanaryModule.from_parent(session, path=session.config.rootpath / name)
    else:
        module = CanaryModule.from_parent(session, fspath=session.config.rootdir / name)
    item = pytest.Function.from_parent(module, name=CANARY, callobj=canary)
    # The project's automatic fixtures could skip it.
    item.fixturenames[:] = []
    session.items.append(item)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    # On the report, it travels from a worker to the process that keeps the results.
    (yield).get_result().trials_test = describe(item)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session):
    replaced = checks_were_replaced(session)
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["trials_replaced"] = replaced
    elif replaced:
        RESULTS.tampered = True


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report):
    # Keeps the canary out of the output that people read.
    if CANARY in report.nodeid:
        return "", "", ""
