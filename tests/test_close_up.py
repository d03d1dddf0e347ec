"""A report's zooming timeline, in a browser."""

from dataclasses import replace

import numpy as np
import pytest

from chew_hub import Interval, Recording, Stream
from chew_hub.report import write_report
from tests.cases import CASES
from tests.test_cohort import analyze

POINTS = """() => Object.values(Bokeh.index.roots)[0].model.renderers.map((renderer) =>
  Object.fromEntries(Object.entries(renderer.data_source.data).map(([name, own]) => [name, [...own]])))"""
LOUDEST_S = """async () => {
  const text = atob(document.getElementById("sound").src.split(",")[1]);
  const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
  const sound = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(bytes.buffer);
  const samples = sound.getChannelData(0).map(Math.abs);
  return samples.indexOf(samples.reduce((a, b) => Math.max(a, b))) / 16000;
}"""


def opened(browser, path):
    page, problems = browser.new_page(viewport={"width": 900, "height": 1000}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    page.on(
        "request",
        lambda request: None if request.url.startswith(("file:", "data:")) else problems.append(request),
    )
    page.goto(path.as_uri())
    page.wait_for_selector("#close-up[data-ready]")
    return page, problems


def view(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return [float(page.get_attribute("#close-up", f"data-{edge}")) for edge in ("start", "end")]


def test_a_day_is_under_5_mb_zooms_to_single_chews_and_prints(pipes, tmp_path, browser):
    x = np.random.default_rng(0).random((1, 86_400 * 50), np.float32)  # Noise packs worst.
    noon = slice(43_200 * 50, 43_260 * 50)
    x[0, noon] = np.cos(2 * np.pi * 1.25 * np.arange(3000) / 50)
    result = pipes["oco-chewing"](CASES["oco-chewing"]().x, sampling_rate=50)
    times = np.arange(0.8, 86_399, 0.8)
    result |= {"windows": [], "segments": [], "summary": result["summary"] | {"duration_s": 86_400}}
    result["events"] = [
        {"start": t - 0.1, "end": t + 0.1, "label": "chew", "score": 1} for t in times.tolist()
    ]
    mine = (Interval(43_224, 43_224, "$x_{$ </script>"),)
    recording = Recording({"oco": Stream(x, 50)}, mine, "2026-05-04T00:00:00+00:00")
    write_report(result, path := tmp_path / "day.html", recording, timezone="Asia/Tokyo")
    assert path.stat().st_size < 5e6

    page, problems = opened(browser, path)
    page.get_by_role("button", name="Whole recording").click()
    assert view(page) == [0, 86_400] and f"chew (model): {len(times)}" in page.inner_text("#close-up-view")
    for _ in range(6):
        page.get_by_role("button", name="Zoom in").click()
    box = page.locator("#close-up-plot").bounding_box()
    page.mouse.move(box["x"] + 0.75 * box["width"], box["y"] + 80)
    while np.diff(view(page)) > 15:
        page.mouse.wheel(0, -100)
    start, end = view(page)
    assert 43_200 < start < end < 43_260 and page.inner_text("#close-up-view").startswith("21:00:")
    _, signal, _, dots = page.evaluate(POINTS)
    marked = [
        (time, y)
        for time, y, shape in zip(dots["x"], dots["y"], dots["marker"], strict=True)
        if shape == "circle"
    ]
    assert [time for time, _ in marked] == pytest.approx(times[(times > start - 0.1) & (times < end + 0.1)])
    assert min(y for _, y in marked[1:-1]) > 0.85  # Each lies on a crest.
    assert np.corrcoef(signal["y1"], np.cos(2 * np.pi * 1.25 * np.array(signal["x1"])))[0, 1] > 0.99
    page.get_by_role("button", name="Later").click()
    assert start < view(page)[0] < end
    assert not problems
    page.emulate_media(media="print")
    assert page.locator("figure svg").first.is_visible() and not page.locator("#close-up").is_visible()


def test_sound_is_there_only_when_asked_for_and_plays_from_the_click(tmp_path, browser):
    case = CASES["speech-eating"]()
    x = case.x.copy()
    x[0, 25 * case.rate] = 3 * np.abs(x).max()
    path, report = replace(case, x=x).write(tmp_path / "a"), tmp_path / "out" / "a" / "report.html"
    assert analyze(case.task, path, tmp_path / "out", "--with-sound") == 0
    page, problems = opened(browser, report)
    assert page.evaluate(LOUDEST_S) == pytest.approx(25, abs=0.01)
    box = page.locator("#close-up-plot").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + 80)
    page.wait_for_function("() => document.getElementById('sound').played.length")
    assert page.evaluate("document.getElementById('sound').played.start(0)") == pytest.approx(
        np.mean(view(page)), abs=2.5
    )
    page.get_by_role("button", name="Stop sound").click()
    assert page.evaluate("document.getElementById('sound').paused") and not problems
    assert analyze(case.task, path, tmp_path / "out") == 0
    assert "data:audio" not in report.read_text()
