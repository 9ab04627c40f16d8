"""Turns pytest's reports into one result for each test."""

import inspect
import os
import traceback

import pytest
from _pytest.doctest import DoctestItem
from trials_pytest_job import JOB, WORKSPACE

CANARY = JOB["canary"]
SESSION = "pytest session"
MESSAGE_LENGTH = 1500


def describe(item):
    """What only the item knows: the function that it is a case of, and whether it is a doctest."""
    function = getattr(item, "originalname", None) or item.name
    # parameterized and ddt give each case a method of its own, which wraps the one that was written.
    written = inspect.unwrap(getattr(item, "function", None))
    name = getattr(getattr(written, "__code__", None), "co_name", function)
    if function.startswith(f"{name}_"):
        function = name
    classes = item.parent.nodeid.split("::")[1:]
    return {"function": "::".join([*classes, function]), "doctest": isinstance(item, DoctestItem)}


class Results:
    def __init__(self):
        self.root = WORKSPACE
        self.tampered = False
        self.by_name = {}
        self.canary_failures = 0
        self.subtests = {}

    def pytest_collectreport(self, report):
        if not report.passed:
            self.record(report, report.outcome)

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.canary_failures += CANARY in report.nodeid
            self.record(report, "failed")
        # A subtest's report has a context.
        elif hasattr(report, "context"):
            self.subtests.setdefault(report.nodeid, set()).add(report.outcome)
        elif report.skipped or hasattr(report, "wasxfail"):
            self.record(report, "skipped")
        elif report.passed and report.when == "call":
            # pytest passes a test even if it skipped every one of its subtests.
            checked = self.subtests.get(report.nodeid) != {"skipped"}
            self.record(report, "passed" if checked else "skipped")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session):
        yield
        # The exit status is then what it would be without the canary.
        session.testsfailed -= self.canary_failures

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        self.tampered |= getattr(node, "workeroutput", {}).get("trials_replaced", False)

    def record(self, report, status):
        path, separator, rest = report.nodeid.partition("::")
        file = os.path.relpath(os.path.join(self.root, path), WORKSPACE)
        # On the host, each sandbox has another path. Baselines have those of hidden/ as they are.
        name = file + separator + (rest if JOB.get("hidden") else rest.replace(WORKSPACE + "/", ""))
        if self.by_name.get(name, {}).get("status") == "failed":
            return
        result = self.by_name[name] = {"name": name, "status": status, "file": file}
        test = getattr(report, "trials_test", {})
        if rest:
            result["group"] = f"{file}::{test.get('function', rest.partition('[')[0])}"
        if test.get("doctest"):
            result["inSolution"] = True
        if status == "failed":
            crash = getattr(report.longrepr, "reprcrash", None)
            result["message"] = crash.message if crash else report.longreprtext[-MESSAGE_LENGTH:]

    def record_broken_conftest(self, failure):
        file = os.path.relpath(str(failure.path), WORKSPACE)
        cause = failure.__cause__ or failure
        message = "".join(traceback.format_exception_only(type(cause), cause)).strip()
        result = {"name": file, "status": "failed", "file": file, "message": message}
        self.by_name[file] = result

    def record_exit(self, status):
        """A hook can fail a run in which every test passed."""
        results = [result for name, result in self.by_name.items() if CANARY not in name]
        explained = any(result["status"] == "failed" for result in results)
        if status != 0 and self.canary_failures and not explained:
            self.record_error(f"pytest ended with status {int(status)}, although no test failed.")

    def record_error(self, message):
        message = message[-MESSAGE_LENGTH:]
        self.by_name[SESSION] = {"name": SESSION, "status": "failed", "message": message}

    def batch(self):
        alarm = [{"name": CANARY, "status": "passed"}] if self.tampered else []
        return [*self.by_name.values(), *alarm]
