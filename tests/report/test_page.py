import contextlib
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from manyvoices.core.params import ParamsFile
from manyvoices.core.varieties import VARIETIES
from manyvoices.stages.report import EXPERIMENT, FILE, publish_report, write_report
from manyvoices.stages.sections import SectionWriter
from manyvoices.stages.tables import tables
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect
from tests.report.outputs import HOSTILE, ODD_ID, SECTIONS, Size, build, report_of
from tests.report.pages import cells, parsed, section, text


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = build(tmp_path_factory.mktemp("report"))
    report_of(folder)
    return folder


@pytest.fixture(scope="module")
def page(built):
    return parsed(built / "out/report" / FILE)


@pytest.fixture
def own(built, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "another place"))
    return Path.cwd()


def rows_of(built, track):
    return json.loads((built / "out" / track / "results/a1/result.json").read_text())["rows"]


def numbers(cell):
    return [float(n) for n in re.findall(r"-?\d+\.\d", cell.replace("\N{MINUS SIGN}", "-"))]


def percent(found):
    return pytest.approx([100 * x for x in (found.value, found.low, found.high)], abs=0.051)


def test_every_figure_is_that_of_compare(built, page):
    with contextlib.chdir(built):
        compared = tables(ParamsFile())
    for table, card in zip(compared, page.findall(".//article[@class='card']"), strict=True):
        worse, better = table.rows
        headline = text(card.find("p[@class='headline']"))
        assert numbers(headline) == percent(better.result.metrics[table.metrics[0]])
        assert "better a1" in text(card)
        for metric, change in better.differences.items():
            shown = section(page, table.track).find(f".//table[@data-metric='{metric}']")
            first, second = (row for row in cells(shown) if row[0] in ("a0", "a1"))
            assert numbers(first[1]) == percent(worse.result.metrics[metric])
            assert numbers(second[1]) == percent(better.result.metrics[metric])
            assert second[2] == "a0"
            assert change.verdict in second[4]
            assert change.verdict == "same" or numbers(second[3]) == percent(change)


def test_marks_lie_where_the_axis_puts_their_figures(page):
    table = page.find(".//table[@data-metric='joint_error']")
    (a, at_a), *_, (b, at_b) = (
        (float(tick.text), float(tick.get("x")[:-1])) for tick in table.find("thead//svg")
    )
    for row, shown in zip(table.findall("tbody/tr"), cells(table), strict=True):
        line, dot = row.find(".//g")
        places = [float(x[:-1]) for x in (dot.get("cx"), line.get("x1"), line.get("x2"))]
        read = [a + (b - a) * (place - at_a) / (at_b - at_a) for place in places]
        assert read == pytest.approx(numbers(shown[1]), abs=0.15)


def test_seeds_and_published_figures_are_labelled_as_such(page):
    first, _, second, seeds, ours, theirs = cells(page.find(".//table[@data-metric='tcpmer']"))
    mean = (numbers(first[1])[0] + numbers(second[1])[0]) / 2
    assert (seeds[0], numbers(seeds[1])[0]) == ("2 seeds", pytest.approx(mean, abs=0.11))
    assert numbers(seeds[2])[0] == pytest.approx(numbers(second[3])[0] / 2, abs=0.11)
    assert ours == ["published", "16.73 on eval"]
    assert theirs[0] == "Their baseline published"
    assert "A <i>paper</i>" in text(section(page, "longform"))


def test_errors_by_language_and_by_speakers_pool_the_results_rows(built, page):
    by_language = cells(section(page, "longform").find("table[@class='forest breakdown']"))
    assert [row[:2] for row in by_language] == [[name, "2"] for name in Size().varieties]
    for name, _, figure in by_language:
        rows = [row for row in rows_of(built, "longform") if row["variety"] == name]
        rate = sum(row["errors"] for row in rows) / sum(row["tokens"] for row in rows)
        assert numbers(figure)[0] == pytest.approx(100 * rate, abs=0.051)
    by_speakers = cells(section(page, "mcorec").find("table[@class='forest breakdown']"))
    assert [row[:2] for row in by_speakers] == [["4", "2"], ["5", "2"]]
    rates = [row["wer"] for row in rows_of(built, "mcorec") if row["speakers"] == 5]
    assert numbers(by_speakers[1][2])[0] == pytest.approx(10 * sum(rates), abs=0.051)


@pytest.mark.parametrize("track", ["mcorec", "longform"])
def test_the_worst_recordings_show_each_error_that_was_scored(built, page, track):
    rows = {}
    for row in rows_of(built, track):
        rows.setdefault(row["recording"], []).append(row)

    def badness(name):
        own = rows[name]
        return sum(
            row.get("joint_error", row["errors"] / row.get("tokens", 1)) for row in own
        ) / len(own)

    shown = section(page, track).findall("article")
    names = [text(article.find("h4/bdi")) for article in shown]
    assert names == sorted(rows, key=badness, reverse=True)[:3]
    for name, article in zip(names, shown, strict=True):
        marked = article.findall(".//div[@class='words']/span[@class]")
        assert len(marked) == sum(row["errors"] for row in rows[name]) > 0


def test_the_worst_questions_are_those_answered_wrongly(built, page):
    worst = sorted(rows_of(built, "qa"), key=lambda row: row["accuracy"])[:3]
    for row, article in zip(worst, section(page, "qa").findall("article"), strict=True):
        assert text(article.find("h4/bdi")) == row["recording"]
        wrong = article.findall(".//div[@class='question']")
        assert len(wrong) == row["questions"] - row["right"]
        assert sum("names no option" in text(one) for one in wrong) == row["unreadable"]
        assert all(text(one.find("ol/li[@class='right']/bdi")) == HOSTILE[0] for one in wrong)


def test_the_funnels_count_what_was_left_out(page):
    mcorec = section(page, "mcorec")
    assert cells(mcorec.find(".//table[@class='funnel']")) == [
        ["train", "train", "6", "1", "2", "3", "2.0 min"],
        ["dev", "dev", "4", "0", "0", "4", "2.7 min"],
        ["dev-clean", "dev", "dev, with 0 speakers repaired and 1 dropped", "4", "2.7 min"],
    ]
    assert cells(mcorec.find(".//table[@class='sets']"))[0][:4] == ["both", "train", "3", "2.0 min"]
    assert cells(mcorec.find("table[@class='findings']")) == [
        [f"{ODD_ID} {ODD_ID}", "dropped", HOSTILE[1]]
    ]
    [pool] = page.findall(".//table[@class='pool']")
    assert cells(pool) == [
        ["generated", "1,200", "1,200"],
        ["filtered", "0", "300 answered in silence", "900"],
    ]


def test_layer_weights_are_shown_and_a_shared_phase_is_drawn_once(built, page):
    stored = json.loads((built / "out/mcorec/gates.json").read_text())["models"]["a1"]["depths"]
    shown = [float(cell.text) for cell in page.find(".//table[@class='heat']").iter("td")]
    weights = [100 * weight for depth in stored for weight in depth["layer_weights"]]
    assert shown == pytest.approx(weights, abs=0.051)
    legends = {
        text(chart.find("figcaption")): [text(key) for key in chart.iter("li")]
        for chart in section(page, "qa").iter("figure")
    }
    assert legends == {"shared": ["a1, a0"], "own": ["a1", "a0"]}


def test_users_text_stays_text_and_nothing_points_outside(page):
    assert all(said in text(page) for said in (*HOSTILE, ODD_ID, "{{x}}<b>"))
    assert not {"script", "img", "image", "link", "iframe"} & {one.tag for one in page.iter()}
    ids = [one.get("id") for one in page.iter() if one.get("id")]
    assert len(ids) == len(set(ids))
    for element in page.iter():
        for name, value in element.items():
            assert not name.startswith("on")
            assert not name.endswith(("href", "src")) or value.removeprefix("#") in ids


def test_the_same_outputs_give_the_same_bytes_in_another_place(built, own):
    shutil.rmtree("out/report")
    assert report_of(own).read_bytes() == (built / "out/report" / FILE).read_bytes()


@pytest.mark.parametrize("order", [("a1", "a0", "Z"), ("Z", "a0", "a1")])
def test_the_order_of_ablations_never_decides_which_is_featured(own, order):
    params, results = ParamsFile(), Path("out/longform/results")
    replace(Result.read(results / "a1"), ablation="Z").write(results / "Z")
    params.tree["longform"]["ablations"] = dict.fromkeys(order)
    assert SectionWriter(params, "longform").best.ablation == "Z"


@pytest.mark.parametrize("without_stages", [{"ablations": {}}, {"rank_by": []}])
def test_a_track_that_is_not_built_is_named_unless_nothing_builds_it(own, without_stages):
    Path("out/report/longform.json").unlink()
    params = ParamsFile()
    params.tree["qa"] |= without_stages
    page = parsed(write_report(params))
    assert [one.get("id") for one in page.iter("section")] == ["mcorec"]
    _, waiting = page.findall(".//article[@class='card']")
    assert "dvc repro longform-record" in text(waiting)
    Path("out/report/mcorec.json").unlink()
    assert write_report(params) is None


@pytest.mark.slow
def test_mlflow_keeps_one_current_report_for_each_profile_and_experiment(own, monkeypatch):
    def logged():
        publish_report(ParamsFile(), client)
        runs = client.search_runs([client.get_experiment_by_name(EXPERIMENT).experiment_id])
        assert {run.info.status for run in runs} == {"FINISHED"}
        return {
            run.info.run_name: len(list(parsed(Path(file)).iter("section")))
            for run in runs
            for file in [client.download_artifacts(run.info.run_id, FILE)]
        }

    Path("mlruns").mkdir()
    client, last = connect(), Path("out/report/qa.json").rename("qa.json")
    assert logged() == {"demo": 2}
    last.rename("out/report/qa.json")
    assert logged() == {"demo": 3}
    monkeypatch.setenv("DVC_EXP_NAME", "it's a trial")
    Path("out/report/qa.json").unlink()
    assert logged() == {"demo": 3, "demo it's a trial": 2}


@pytest.mark.slow
def test_the_papers_scale_stays_small_and_says_what_is_cut(tmp_path):
    report = report_of(build(tmp_path, Size(3600, VARIETIES, ablations=19, layers=24)))
    page = parsed(report)
    assert report.stat().st_size < 1_500_000
    assert len(cells(page.find(".//table[@data-metric='wer']"))) == 19
    assert len(cells(section(page, "longform").find("table[@class='forest breakdown']"))) == 21
    assert text(page).count("Only the words from") == 6


@pytest.mark.slow
def test_a_browser_shows_it_at_800_pixels_without_a_request_and_in_a_frame(built):
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium")
    address, events = (built / "out/report" / FILE).as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        tab = browser.new_page(viewport={"width": 800, "height": 900}, offline=True)
        tab.on("request", lambda request: events.append(request.url))
        # A request that the page's policy blocks shows only in the console.
        for event in ("console", "dialog", "pageerror"):
            tab.on(event, lambda what: events.append(what))
        tab.goto(address, wait_until="networkidle")
        assert events == [address]
        assert all(tab.locator(f"section#{track}").is_visible() for track in SECTIONS)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 800
        assert tab.locator(".words:dir(rtl)").count() > 0
        background = "getComputedStyle(document.body).backgroundColor"
        light = tab.evaluate(background)
        tab.emulate_media(color_scheme="dark")
        assert tab.evaluate(background) != light
        tab.emulate_media(media="print")
        assert tab.evaluate(background) == light

        # As MLflow's artifact viewer shows it.
        viewer = browser.new_page(offline=True)
        viewer.set_content('<iframe sandbox="allow-scripts" width="700" height="600"></iframe>')
        viewer.locator("iframe").evaluate(
            "(one, html) => one.src = URL.createObjectURL(new Blob([html], {type: 'text/html'}))",
            (built / "out/report" / FILE).read_text(encoding="utf-8"),
        )
        framed = viewer.frame_locator("iframe")
        framed.locator("a[href='#mcorec-gates']").click()
        expect(framed.locator("#mcorec-gates")).to_be_in_viewport()
