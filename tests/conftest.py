"""Fixtures for every scripted test, and skips in a form that CTest shows."""

import pytest

from support import harness


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def test_data():
    if not harness.TEST_DATA:
        pytest.skip("NUMATRACE_TEST_DATA does not name a folder with the recorded topologies and traces")
    return harness.TEST_DATA


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("skipped", []):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        terminalreporter.write_line(f"SKIPPED {report.nodeid}: {reason}")


def pytest_sessionfinish(session, exitstatus):
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus in (0, 5) and "skipped" in stats and "passed" not in stats:
        session.exitstatus = 77
