"""Fails any test that is skipped for another reason than the device or the build."""

import pytest

from tests.support.skips import PREFIX


def refuse_undeclared_skip(report):
    if report.skipped and PREFIX not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"skipped without tests.support.skips.not_applicable: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return refuse_undeclared_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_undeclared_skip((yield))
