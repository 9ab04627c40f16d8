"""Runs all of hidden/, and nothing else, under settings that were written for other tests."""

import os
import shutil

import _pytest.config
import pytest
from trials_pytest_job import JOB, SUPPORT, in_workspace

DEFAULT_NAMES = {
    "python_files": ["test_*.py", "*_test.py"],
    "python_classes": ["Test"],
    "python_functions": ["test"],
}
DEFAULT_SKIPPED_FOLDERS = "*.egg .* _darcs build CVS dist node_modules venv {arch}".split()


def read_authors_settings():
    """Has pytest read our copy, and take the paths in it as if it lay in the author's place."""
    path = JOB["hidden"]["settings"]
    determine_setup = _pytest.config.determine_setup

    def from_copy(*arguments, **options):
        # Tests may start a pytest of their own.
        _pytest.config.determine_setup = determine_setup
        root, copy, *rest = determine_setup(*arguments, **options)
        return (root, type(copy)(in_workspace(path)), *rest)

    _pytest.config.determine_setup = from_copy
    return ["-c", os.path.join(SUPPORT, "settings", os.path.basename(path))]


class HiddenFolder:
    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config):
        # Other paths in `addopts` would load the agent's conftest.py files.
        early_config.known_args_namespace.file_or_dir = ["hidden"]
        early_config.known_args_namespace.pyargs = False
        for setting, patterns in DEFAULT_NAMES.items():
            for pattern in set(patterns) - set(early_config.getini(setting)):
                early_config.addinivalue_line(setting, pattern)
        # A conftest.py that names a loaded plugin's module would register it a second time.
        plugins = early_config.pluginmanager
        for plugin, _ in plugins.list_plugin_distinfo():
            module = getattr(plugin, "__name__", None)
            if module and not plugins.has_plugin(module):
                plugins.set_blocked(module)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config):
        config.args[:] = ["hidden"]
        # The workers of xdist would know nothing of this class.
        vars(config.option).update(pyargs=False, numprocesses=0, dist="no", distload=False, tx=[])
        if not JOB["hidden"]["settings"].startswith("hidden/"):
            vars(config.option).update(keyword="", markexpr="", deselect=[])
            vars(config.option).update(ignore=[], ignore_glob=[])
            config.getini("norecursedirs")[:] = DEFAULT_SKIPPED_FOLDERS
        conftest = in_workspace("conftest.py")
        for plugin in config.pluginmanager.get_plugins():
            if getattr(plugin, "__file__", None) == conftest:
                plugin.collect_ignore = plugin.collect_ignore_glob = []
        # The author's has been imported. The tests may look at the one that the agent was to write.
        agents = os.path.join(SUPPORT, "agents-conftest")
        if os.path.exists(agents):
            shutil.copyfile(agents, conftest)
        yield
