"""Usage: check_includes.py [ROOT]. Checks that each part includes only the parts below it."""

import re
import sys
from pathlib import Path

PLUGIN = [f"plugin/{name}" for name in
          "include base format decode resolve samplers inspect runtime intercept".split()]
ANALYSIS = [f"analysis/{name}" for name in
            "machine catalog symbols archive merge import query advise diff render html cli".split()]
CORE = PLUGIN[:PLUGIN.index("plugin/resolve") + 1]
EVENTS = ["plugin/include", "plugin/base", "plugin/runtime/events.h"]

# The folders and files that each part may include.
ALLOWED = {
    **{part: PLUGIN[:index + 1] for index, part in enumerate(PLUGIN)},
    **{part: CORE + ANALYSIS[:index + 1] for index, part in enumerate(ANALYSIS)},
    "plugin/sampling": PLUGIN[:PLUGIN.index("plugin/inspect") + 1] + ["plugin/sampling"],
    "ompt": EVENTS + ["ompt"],
    "pmpi": EVENTS + ["pmpi"],
}
# Libraries that stay behind one part.
SOLE_USER = {"otf2/": "analysis/archive", "hwloc": "analysis/machine"}

FOLDERS = ["plugin", "ompt", "pmpi", "analysis"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def project_header(root, source, name):
    """The file of the project that an include names, relative to the root; or None."""
    for folder in [source.parent, root, *(root / top for top in [*FOLDERS, "plugin/include", "tests"])]:
        path = (folder / name).resolve()
        if path.is_file() and path.is_relative_to(root):
            return path.relative_to(root)
    return None


def faults_in(root, source):
    file = source.relative_to(root)
    part = next((part for part in ALLOWED if file.is_relative_to(part)), None)
    if not part:
        yield f"{file}: is in no known part; give its folder a place in {Path(__file__).name}"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if not (include := INCLUDE.match(line)):
            continue
        header = project_header(root, source, include[1])
        if header and not any(header.is_relative_to(allowed) for allowed in ALLOWED[part]):
            yield f"{file}:{number}: {part} may not include {header}"
        for library, user in SOLE_USER.items():
            if not header and include[1].startswith(library) and part != user:
                yield f"{file}:{number}: only {user} may include {include[1]}"


def main():
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]).resolve()
    sources = sorted(path for top in FOLDERS for path in (root / top).rglob("*")
                     if path.suffix in (".c", ".h", ".def"))
    faults = [fault for source in sources for fault in faults_in(root, source)]
    print("\n".join(faults) or f"The includes of {len(sources)} files run one way.")
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
