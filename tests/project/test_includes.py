"""The check that includes run one way finds each way of breaking the rule."""

import sys
from pathlib import Path

import pytest

from support.harness import TESTS, run

HEADERS = ["plugin/base/text.h", "plugin/format/records.h", "plugin/runtime/events.h",
           "plugin/runtime/ring.h", "analysis/machine/machine.h", "analysis/cli/command.h"]


def check(source, line, status):
    for name, text in {**dict.fromkeys(HEADERS, ""), source: line}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return run(sys.executable, TESTS.parent / ".ci/check_includes.py", ".", status=status).stdout


@pytest.mark.parametrize("source, line", [
    ("plugin/runtime/a.c", '#include "base/text.h"'),
    ("pmpi/front/a.c", '#include "runtime/events.h"'),
    ("analysis/cli/a.c", '#include "machine/machine.h"'),
    ("analysis/archive/a.c", "#include <otf2/otf2.h>"),
])
def test_includes_of_lower_parts_pass(source, line):
    assert "one way" in check(source, line, status=0)


@pytest.mark.parametrize("source, line", [
    ("plugin/base/a.c", '#include "format/records.h"'),
    ("plugin/base/a.h", '#  include "../format/records.h"'),
    ("plugin/runtime/a.c", "#include <machine/machine.h>"),
    ("ompt/a.c", '#include "runtime/ring.h"'),
    ("analysis/machine/a.c", '#include "cli/command.h"'),
    ("analysis/cli/a.c", '#include "runtime/events.h"'),
    ("analysis/merge/a.c", "#include <otf2/otf2.h>"),
    ("analysis/new/a.c", ""),
])
def test_other_includes_fail(source, line):
    assert check(source, line, status=1).startswith(f"{source}:")
