"""numatrace html: the command, and its page in a real browser."""

import os
import re
import resource
import shutil
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import corpus, harness, journals, large_runs
from support.browser import chromium, write_page
from support.harness import NUMATRACE, line_of, run
from support.journals import MILLISECOND, SECOND, Journal, Role

PROGRAM = "report/two_arrays.c"
TWO_NODES = ["--on", "package:2 numa:1 core:2 pu:1"]
MIB = 1 << 20


@pytest.fixture(scope="module")
def shared_browser():
    with chromium() as started:
        yield started


@pytest.fixture
def browser(shared_browser):
    yield shared_browser
    complaints = shared_browser.complaints()
    shared_browser.resize(1280)
    assert complaints == []


def merge(directory, *parts):
    for part in parts:
        part.write(directory)
    run(NUMATRACE, "merge", directory)
    return directory


def solver(rank, names=("grid", "halo", "sweep", "gather")):
    """Thread 0 places the first object on node 0, and in the first region each thread uses a half of it from
    a node of its own. Both use the smaller, second object locally, in both regions."""
    journal = Journal(rank, 2)
    journal.thread(1)
    grid, halo = (journal.heap_block(number << 32, size, 0x400100 + number, name)
                  for number, size, name in [(1, 4 * MIB, names[0]), (2, MIB, names[1])])
    for page in range(0, 1024, 4):
        journal.sample(100 + page, touch=True, block=grid, address=(1 << 32) + 4096 * page, size=4096)
    for start, region, count in [(SECOND, names[2], 300), (2 * SECOND, names[3], 100)]:
        sample = partial(journal.sample, context=journal.context(journal.region(region, Role.USER)))
        for thread in range(2):
            journal.enter(start, region, thread, Role.USER)
            for step in range(count):
                time, cpu = start + (step + 1) * MILLISECOND, 2 * thread
                if region == names[2] and step % 4:
                    address = (1 << 32) + 2 * MIB * thread + 2 * MIB * step // count
                    sample(time, thread, cpu, 0, block=grid, address=address)
                else:
                    sample(time, thread, cpu, thread, block=halo, address=(2 << 32) + 512 * step)
            journal.leave(start + 500 * MILLISECOND, thread)
    return journal.end(4 * SECOND)


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    directory = merge(tmp_path_factory.mktemp("made-up") / "out", solver(0), solver(1))
    return directory, write_page(directory, path=directory.parent / "page.html")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A run of a copy of the program, whose source a test may change."""
    harness.need_perf()
    directory = tmp_path_factory.mktemp("real")
    source = shutil.copy2(harness.PROGRAMS / PROGRAM, directory)
    run(harness.need("gcc"), "-O2", "-g", "-fopenmp", source, "-o", directory / "program")
    run(NUMATRACE, "run", "-o", directory / "out", directory / "program")
    return directory / "out", Path(source)


def share(text):
    return float(text.strip("<%")) / 100


def rounded(value):
    return pytest.approx(value, abs=0.001)


def assert_table_agrees(browser, name, rows):
    if browser.texts(f'[data-key="{name}-more"]'):
        browser.click(f"{name}-more")
    shown = [row for row in browser.table(name) if row["Samples"] != "0"]
    rows = [row for row in rows if row["samples"]]
    assert len(shown) == len(rows) > 0
    for cells, row in zip(shown, rows):
        assert cells[name[:-1].title()].startswith(row["name"])
        assert (cells["Samples"], share(cells["Share"])) == (f"{row['samples']:,}", rounded(row["share"]))
        assert share(cells["Remote"].replace("–", "0")) == rounded(row["locality"]["remote"])


def assert_matrix_agrees(browser, directory, *options):
    cells = browser.evaluate("[...document.querySelectorAll('.cell')].map("
                             "cell => [+cell.dataset.from, +cell.dataset.to, cell.textContent])")
    rows = harness.report(directory, "cpu-node,node", *options)["rows"]
    unknown = {None: 0xffff}
    assert {(source, target): share(text) for source, target, text in cells} == {
        (unknown.get(row["cpu_node"], row["cpu_node"]), unknown.get(row["node"], row["node"])):
            rounded(row["share"]) for row in rows}


def test_a_predicted_page_agrees_with_report_and_advise(browser, real):
    directory, _ = real
    browser.open(write_page(directory, *TWO_NODES))
    summary, advice = harness.report(directory, None, *TWO_NODES), corpus.advise(directory, *TWO_NODES)
    assert "Predicted, not measured" in browser.text(".banner") and "predicted" in browser.driver.title
    assert len(browser.texts("figure .predicted")) == len(browser.texts("figure")) == 4
    cards = browser.texts(".finding")
    assert len(cards) == len(advice["findings"]) > 0
    for card, gain, finding in zip(cards, browser.texts(".gain strong"), advice["findings"]):
        assert all(finding[part].replace("`", "") in card for part in ("problem", "evidence", "fix"))
        assert share(gain) == rounded(finding["gain_bound"])
    remote, memory, _ = map(share, browser.texts(".tile strong"))
    assert (remote, memory) == rounded((summary["total"]["locality"]["remote"], advice["memory_share"]))
    assert_table_agrees(browser, "objects", summary["rows"])
    assert_table_agrees(browser, "regions", summary["regions"])
    assert_matrix_agrees(browser, directory, *TWO_NODES)
    hottest = harness.report(directory, "line", *TWO_NODES)["rows"][0]
    (line, *_) = browser.table("lines")
    assert (line["Line"], share(line["Share"])) == (hottest["name"], rounded(hottest["share"]))

    ordinal = corpus.kinds(advice).index("serial-first-touch") + 1
    browser.click(f"source-finding-{ordinal}")
    number = line_of(PROGRAM, "SERIAL_TOUCH").split(":")[1]
    assert re.search(f"{number} +memset.serial.*finding {ordinal}", browser.text(".sought"))
    assert 0 < browser.evaluate("document.activeElement.getBoundingClientRect().top") < 900


def test_source_that_is_changed_moved_or_left_out_is_told(browser, real):
    directory, source = real

    def shown(*options):
        browser.open(write_page(directory, *options))
        assert "%" in browser.text("#file td")
        return browser.text("#file .banner"), "/* CHASE */" in browser.text("#file table")

    assert shown() == ("", True) and not browser.texts(".banner.predicted, figure .predicted")
    assert shown("--no-source") == ("The source was left out with --no-source.", False)
    Path("moved").mkdir()
    moved = Path(shutil.move(source, "moved"))
    try:
        assert "was not there" in shown()[0]
        assert shown("--source-dir", "moved") == ("", True)
        source.write_text(moved.read_text())
        os.utime(source, (2**32, 2**32))
        assert "newer than the program" in shown()[0]
        source.write_text("int main(void) {}\n")
        assert "has changed" in shown()[0]
    finally:
        shutil.move(moved, source)


def test_an_object_or_a_region_filters_the_rest(browser, made_up):
    directory, page = made_up
    browser.open(page)
    assert "grid" in browser.text("#object h3") and browser.texts(".strip .value") == ["node 0", "thread 0"]
    assert "Offset within the block (MiB)" in browser.text("#object svg")
    assert "gather" in browser.text("#timeline .legend")

    browser.click("object-0")
    assert_table_agrees(browser, "regions", harness.report(directory, "region", "--object", "grid")["rows"])
    assert_matrix_agrees(browser, directory, "--object", "grid")
    assert "remote 50.0%" in browser.text("#machine-figure .legend")
    assert "gather" not in browser.text("#timeline .legend")
    assert browser.table("lines")[0]["Remote"] == "50.0%"

    browser.click("clear")
    browser.pick("region", "gather")
    assert_table_agrees(browser, "objects", harness.report(directory, "object", "--region", "gather")["rows"])
    assert_matrix_agrees(browser, directory, "--region", "gather")
    assert "sweep" not in browser.text("#timeline .legend") and not browser.texts("#object .points path")


def test_a_region_filter_includes_what_is_nested_in_it(browser):
    journal = Journal(mpi=False)
    blocks = [journal.heap_block(number << 32, MIB, 0x400100 + number, f"array{number}") for number in (1, 2)]
    paths = [["solve"], ["solve", "copy"], ["output", "copy"], ["solve", "step", "copy"], ["copy"],
             ["solve", "step", "solve"]]
    for index, path in enumerate(paths):
        start, context, which = (index + 1) * SECOND, 0, index % 2
        for name in path:
            journal.enter(start, name, 0, Role.USER)
            context = journal.context(journal.region(name, Role.USER), context)
        for step in range(1 << index):
            journal.sample(start + step + 1, 0, 0, which, block=blocks[which], address=(which + 1) << 32,
                           context=context)
        for _ in path:
            journal.leave(start + SECOND // 2)
    browser.open(write_page(merge("out", journal.end(8 * SECOND))))
    names = {"solve", "step", "output", "copy"}
    for name in sorted(names):
        browser.pick("region", name)
        assert_table_agrees(browser, "objects", harness.report("out", "object", "--region", name)["rows"])
        assert_matrix_agrees(browser, "out", "--region", name)
        assert ("with those inside it" in browser.text("#objects")) == (name != "copy")
    browser.pick("region", "output")
    assert set(browser.texts("#timeline .legend text")) & names == {"copy"}


def test_workers_share_the_regions_around_their_parallel_one(browser):
    journal = Journal(mpi=False)
    journal.thread(1)
    for start, phase in [(SECOND, "setup"), (2 * SECOND, "solve"), (3 * SECOND, "setup")]:
        journal.enter(start, phase, 0, Role.USER)
        for thread in range(2):
            journal.enter(start + 2 - thread, "team", thread, Role.PARALLEL)
            journal.leave(start + SECOND // 2 + thread, thread)
        journal.leave(start + SECOND // 2)
    browser.open(write_page(merge("out", journal.end(4 * SECOND))))

    def worker_is_busy(quarter):
        browser.control("timeline-drawing")
        lanes = browser.element(".movable")
        across, down = (quarter / 4 - 0.44) * lanes.rect["width"], lanes.rect["height"] / 4
        browser.mouse().move_to_element_with_offset(lanes, across, down).perform()
        assert browser.element("#tip").text.startswith("thread 1")
        return "team" in browser.element("#tip").text

    for phase, expected in [("setup", [True, False, True]), ("solve", [False, True, False])]:
        browser.pick("region", phase)
        assert [worker_is_busy(quarter) for quarter in (1, 2, 3)] == expected


def test_points_and_lanes_stand_where_the_run_put_them(browser, made_up):
    def spans(selector, frame):
        """For each colour, from where to where it reaches, as parts of the frame's width."""
        return browser.evaluate("""((frame, spans) => ([...document.querySelectorAll(arguments[0])].forEach(
            path => {
                const {x, width} = path.getBBox();
                const key = path.getAttribute('stroke') || path.getAttribute('fill');
                const [from, to] = spans[key] || [1, 0], part = at => (at - frame.x) / frame.width;
                spans[key] = [Math.min(from, part(x)), Math.max(to, part(x + width))];
            }), spans))(document.querySelector(arguments[1]).getBBox(), {})""", selector, frame)

    near = partial(pytest.approx, abs=0.01)
    browser.open(made_up[1])
    assert spans(".points path", "#object .plot") == {
        "var(--thread-0)": near([0, 0.5]), "var(--thread-1)": near([0.5, 1])}
    lanes = spans("#timeline .patches path", ".movable")
    assert (lanes["var(--region-0)"], lanes["var(--region-1)"]) == (near([0.25, 0.375]), near([0.5, 0.625]))
    assert lanes["var(--remote)"] == near([0.25, 0.325])


def time_shown(browser):
    ticks = [float(text) for text in browser.texts("#timeline .tick") if "%" not in text]
    return ticks[0], ticks[-1]


def test_the_mouse_zooms_moves_and_asks_the_timeline(browser, made_up):
    browser.open(made_up[1])
    browser.control("timeline-drawing")
    lanes = browser.element(".movable")
    browser.mouse().double_click(lanes).perform()
    assert 0.9 < time_shown(browser)[0] < time_shown(browser)[1] < 3.1
    browser.mouse().drag_and_drop_by_offset(lanes, 0.4 * lanes.rect["width"], 0).perform()
    assert time_shown(browser)[1] < 2.3
    browser.mouse().move_to_element(lanes).perform()
    assert re.fullmatch(r"rank 0, thread 1, at 1.[12]\d s\nsweep: 100%\nremote: \d\d.\d%",
                        browser.element("#tip").text)


def test_the_keyboard_sorts_chooses_and_zooms(browser, made_up):
    browser.open(made_up[1])
    browser.click("objects-by-Size")
    assert [row["Object"] for row in browser.table("objects")] == ["grid", "halo"]
    browser.press("ENTER")
    assert [row["Object"] for row in browser.table("objects")] == ["halo", "grid"]
    browser.press("TAB", "TAB", "TAB", "TAB", "ENTER")
    assert (browser.focus(), browser.text("#object h3 code")) == ("object-1", "halo")
    browser.press("ESCAPE")
    assert (browser.focus(), browser.texts("tr.chosen")) == ("object-1", [])

    browser.control("save-matrix").send_keys("\t")
    browser.press("ARROW_RIGHT", "ARROW_RIGHT")
    assert "CPUs of node 1 → memory of node 0" in browser.element("#tip").text

    assert time_shown(browser) == (0, 4)
    browser.click("zoom-in")
    assert time_shown(browser) == (1, 3)
    browser.control("save-timeline").send_keys("\t")
    browser.press("ARROW_RIGHT", "ARROW_RIGHT")
    assert time_shown(browser) == (2, 4)
    browser.pick("object", "grid")
    assert time_shown(browser) == (2, 4)
    browser.click("zoom-reset")
    assert time_shown(browser) == (0, 4)


def test_themes_widths_printing_and_saving(browser, made_up):
    def background():
        return browser.element(".card").value_of_css_property("background-color")

    white = "rgba(255, 255, 255, 1)"
    browser.open(made_up[1], dark=True)
    assert background() != white
    browser.command("Emulation.setEmulatedMedia", media="print",
                    features=[{"name": "prefers-color-scheme", "value": "dark"}])
    assert background() == white and not browser.element("nav").is_displayed()
    browser.open(made_up[1], dark=True)
    browser.click("theme")
    assert background() == white

    browser.resize(360)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    assert all(280 <= width < 360 for width in browser.evaluate(
        "[...document.querySelectorAll('svg')].map(drawing => drawing.viewBox.baseVal.width)"))

    browser.command("Browser.setDownloadBehavior", behavior="allow", downloadPath=os.getcwd())
    browser.click("save-matrix")
    browser.wait_until(Path("matrix.svg").exists)
    saved = ElementTree.parse("matrix.svg").getroot()
    assert "Node of the CPU" in saved.itertext()
    assert not any("var(" in element.get("fill", "") for element in saved.iter())


def test_names_stay_text(browser):
    names = ["</script><b id=x>vector<T>", "<!--<script>\x1b[31m\udcff", "'\"&amp;<img src=x>",
             "a\u202eb\n@DATA@"]
    shown = [names[0], r"<!--<script>\x1b[31m\xff", names[2], r"a\xe2\x80\xaeb\x0a@DATA@"]
    browser.open(write_page(merge("out", solver(0, names), solver(1, names))))
    assert browser.texts("#objects-table td:first-child") == shown[:2]
    assert browser.texts("#regions-table td:first-child")[:2] == shown[2:]
    assert browser.texts("#object h3 code") == shown[:1] and shown[2] in browser.texts("#timeline text")
    assert browser.evaluate("[document.scripts.length, document.querySelector('b, img')]") == [3, None]


def test_the_page_loads_nothing_and_may_not(browser, made_up):
    browser.open(made_up[1])
    assert browser.evaluate("performance.getEntriesByType('resource')") == []
    Path("other.css").write_text("body {color: red}")
    refused = browser.driver.execute_async_script("""
        const [address, done] = arguments, directives = [];
        addEventListener('securitypolicyviolation', event =>
            directives.push(event.effectiveDirective) === 3 && done(directives));
        const add = (tag, traits) => document.head.append(Object.assign(document.createElement(tag), traits));
        add('link', {rel: 'stylesheet', href: address});
        add('script', {text: 'document.title = 0'});
        fetch(address).catch(() => {});""", Path("other.css").resolve().as_uri())
    assert sorted(refused) == ["connect-src", "script-src-elem", "style-src-elem"]
    assert "Content Security Policy" in " ".join(browser.complaints())
    assert "Copyright 2010" in made_up[1].read_text().split("<script>")[0]


def test_a_page_that_was_cut_says_so(browser, made_up):
    Path("cut.html").write_text(re.sub(r'(octet-stream">.{400})[^<]*', r"\1", made_up[1].read_text()))
    browser.open(Path("cut.html").resolve())
    assert "cannot be shown" in browser.text("#status") and browser.complaints()


def test_killed_unmerged_and_empty_runs(browser):
    whole = solver(1)
    whole.write("killed", len(whole.bytes) // 2)
    solver(0).write("killed")
    browser.open(write_page("killed"))
    assert "Incomplete: rank 1" in browser.text(".banner")
    assert_table_agrees(browser, "objects", harness.report("killed")["rows"])

    browser.open(write_page(merge("calls", *(journals.hybrid(rank, 2, samples=0) for rank in range(2)))))
    verdict = corpus.advise("calls")["verdict"].split(". ", 1)
    assert all(words in browser.text(".headline") for words in [*verdict, "cannot be judged"])
    assert "No sample has" in browser.text("#objects")
    assert "MPI" in browser.texts("#timeline .legend text")
    assert {"Region": "MPI_Barrier", "Visits": "4", "Time": "400 ms"} in browser.table("regions")

    browser.open(write_page(merge("nothing", Journal(mpi=False).end(0))))
    assert "neither regions nor samples" in browser.text("#timeline")


@pytest.mark.parametrize("name, remote", [("perf.data.weight_struct", "unknown"),
                                          ("constructed/spe-neoverse-n1.data", "0%")])
def test_hardware_recordings_show_levels_and_latency(browser, test_data, name, remote):
    run(NUMATRACE, "import", test_data / "recordings" / name, "-o", "out")
    browser.open(write_page("out"))
    shown = {row["Level"]: (share(row["Share"]), int(row["Latency, cycles"].replace("–", "0")))
             for row in browser.table("levels")}
    assert shown == {row["name"]: (rounded(row["share"]), pytest.approx(row["latency"]["mean"] or 0, abs=0.5))
                     for row in harness.report("out", "level")["rows"]}
    assert browser.texts(".tile strong")[0] == remote


def test_a_recording_without_addresses(browser, test_data):
    run(NUMATRACE, "import", test_data / "recordings/format/perf.data.numatopology-3.2", "-o", "code")
    browser.open(write_page("code"))
    assert "No sample has a data address" in browser.text("#objects") and browser.table("lines")


@pytest.mark.parametrize("name, nodes, memory_only", [
    ("192em64t-24n8c2t", 24, 0), ("knl-snc4-flat-hwloc1", 8, 4), ("power9-gpu-memory-nodes", 8, 6)])
def test_machines_with_many_nodes(browser, made_up, test_data, name, nodes, memory_only):
    browser.open(write_page(made_up[0], "--on", test_data / "topologies" / f"{name}.xml"))
    memories = set(browser.texts("#machine-figure .mark:has(.box) .strong")) - {"Unknown", "?"}
    assert (len(memories), len(browser.texts("#machine-figure rect.memory-only"))) == (nodes, memory_only)
    assert len(browser.texts(".chip")) == 4


def test_a_large_job_is_reduced_and_says_so(browser):
    large_runs.write_run("ranks", ranks=1030, threads=1, samples=1030 * 8, objects=4)
    page = write_page(merge("ranks"))
    browser.open(page)
    assert page.stat().st_size < 10**7
    assert "64 of 129 hosts are drawn" in browser.text("#quality")
    assert_table_agrees(browser, "objects", harness.report("ranks")["rows"])
    browser.pick("lanes", "ranks 1024–1029")
    assert "ranks 1028–1029" in browser.texts("#timeline text")


def test_many_samples_threads_and_objects_are_reduced_but_counted(browser):
    large_runs.write_run("out", ranks=1, threads=512, samples=300_000, objects=701)
    page = write_page(merge("out"))
    browser.open(page)
    assert page.stat().st_size < 4 * 10**6
    quality = browser.text("#quality")
    assert re.search(r"500 of \d+ objects", quality) and "from a part of their samples" in quality
    assert len(browser.texts(".chip")) == 512 and "chosen at random" in browser.text("#object")
    assert_matrix_agrees(browser, "out")
    browser.click("objects-more")
    browser.click("object-499")
    assert "Not limited to" in browser.text("#machine-figure figcaption")


def test_both_forms_of_the_archive_give_one_page(made_up):
    for rank in range(2):
        solver(rank).write("out")
    run(NUMATRACE, "merge", "--calling-contexts", "out")
    assert write_page("out").read_bytes() == made_up[1].read_bytes()


def test_the_output_replaces_only_a_page_and_only_when_whole(made_up):
    directory, page = made_up
    assert run(NUMATRACE, "html", directory, "-o", "-").stdout == page.read_text()
    assert "-o report.html" in run(NUMATRACE, "html", directory, status=2).stderr
    assert "No such file" in run(NUMATRACE, "html", directory, "-o", "absent/page.html", status=1).stderr
    assert "not a page" in run(NUMATRACE, "html", directory, "-o", directory / "traces.otf2", status=1).stderr
    run(NUMATRACE, "html", directory, "-o", "page.html", "--on", "absent.xml", status=1)
    assert not list(Path().iterdir())
    Path("cut.gz").write_bytes(b"\x1f\x8b\x08")
    assert "not a page" in run(NUMATRACE, "html", directory, "-o", "cut.gz", status=1).stderr
    Path("cut.gz").unlink()

    write_page(directory, *TWO_NODES)
    earlier = Path("page.html").read_bytes()
    small_disk = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, 4096))
    run(NUMATRACE, "html", directory, "-o", "page.html", status=1, preexec_fn=small_disk)
    assert [path.read_bytes() for path in Path().iterdir()] == [earlier]
    assert write_page(directory).read_bytes() == page.read_bytes()
