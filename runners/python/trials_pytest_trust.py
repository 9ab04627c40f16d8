"""Tells the author's plugins and patches to pytest from the agent's."""

import builtins
import doctest
import importlib.util
import os
import re
import sys
import unittest

import _pytest.doctest
import _pytest.outcomes
import _pytest.python
import _pytest.reports
import _pytest.runner
import _pytest.unittest
import pytest
from trials_pytest_job import JOB, WORKSPACE, is_below, metadata

# The agent's files in these folders are not graded.
TEST_FOLDER = re.compile("^hidden/" if JOB.get("hidden") else "(^|/)tests?/")


def is_installed(path):
    return bool(re.search(r"/(site|dist)-packages(/|$)", path))


def is_project_file(path):
    return is_below(path, WORKSPACE) and not is_installed(path)


def untrusted_plugins():
    """The names of the entry points that pytest must not load unasked."""
    return [
        entry.name
        for package in metadata.distributions()
        for entry in package.entry_points
        if entry.group == "pytest11" and not is_trusted(package, entry.value.split(":")[0].strip())
    ]


def is_trusted(package, module):
    if module in JOB["ownPlugins"]:
        return True
    # The name is made up: only its folder matters.
    location = str(package.locate_file("module.py"))
    spec = importlib.util.find_spec(module.split(".")[0])
    sources = [spec.origin or "", *(spec.submodule_search_locations or [])] if spec else []
    if any(is_project_file(path) for path in [location, *filter(None, sources)]):
        return False
    home = os.path.expanduser("~")
    return JOB["hostPlugins"] or is_below(location, WORKSPACE) or is_below(location, home)


def checking_machinery():
    """What decides whether a test fails, as (owner, name, value)."""
    owners = [
        pytest,
        pytest.Function,
        type(pytest.approx(0)),
        type(pytest.raises(Exception)),
        _pytest.doctest.DoctestItem,
        _pytest.outcomes,
        _pytest.python,
        _pytest.reports.TestReport,
        _pytest.runner,
        _pytest.runner.CallInfo,
        _pytest.unittest.TestCaseFunction,
        doctest.DebugRunner,
        doctest.DocTestRunner,
        doctest.OutputChecker,
        unittest,
        unittest.TestCase,
        unittest.TestResult,
        unittest.case,
    ]
    parts = [(owner, *item) for owner in owners for item in vars(owner).items()]
    parts += [(builtins, *item) for item in vars(builtins).items() if isinstance(item[1], type)]
    return [part for part in parts if callable(part[2]) or isinstance(part[2], classmethod)]


MACHINERY = checking_machinery()


def checks_were_replaced(session):
    """Whether any code but a test's, a conftest.py's or a plugin's has replaced a check."""
    now = [(vars(owner).get(name), original) for owner, name, original in MACHINERY]
    sources = [source_of(value) for value, original in now if value is not original]
    if not sources:
        return False
    plugins = session.config.pluginmanager
    packages = {package_of(plugin) for plugin, _ in plugins.list_plugin_distinfo()}
    # The process that directs xdist's workers has no items.
    tests = [getattr(item, "module", None) for item in getattr(session, "items", [])]
    names = {getattr(module, "__name__", "") for module in [*plugins.get_plugins(), *tests]}

    def is_authors(source):
        name, path = source.get("__name__", "_pytest"), source.get("__file__") or ""
        if is_project_file(path) and TEST_FOLDER.search(os.path.relpath(path, WORKSPACE)):
            return True
        return not name.startswith("_pytest") and (name in names or name.split(".")[0] in packages)

    return not all(map(is_authors, sources))


def package_of(plugin):
    return getattr(plugin, "__name__", type(plugin).__module__).split(".")[0]


def source_of(value):
    """The globals of the module that defines it. `functools.wraps` makes `__module__` unreliable."""
    function = getattr(value, "__func__", value)
    if isinstance(function, type):
        return getattr(sys.modules.get(function.__module__), "__dict__", {})
    return getattr(function, "__globals__", {})
