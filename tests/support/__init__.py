import pytest

pytest.register_assert_rewrite("support.harness", "support.archive_checks")
