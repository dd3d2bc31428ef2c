"""The background tasks of the explorer."""

import pytest
from qgis.core import QgsApplication

from support.desktop import wait_until
from trackminer.plugin.explorer.tasks import TaskRunner


@pytest.mark.parametrize(("description", "expected_managed_count"), [("", 0), ("Reading", 1)])
def test_start_task_completes_chain_and_lists_only_described_tasks(
    description, expected_managed_count
):
    runner = TaskRunner(pytest.fail)
    managed_counts = []

    def start_next_task(_=None):
        if len(managed_counts) < 50:
            runner.start_task(description, lambda progress: None, start_next_task)
            managed_counts.append(QgsApplication.taskManager().count())

    start_next_task()
    wait_until(lambda: not runner.is_busy, 30)

    assert managed_counts == [expected_managed_count] * 50
