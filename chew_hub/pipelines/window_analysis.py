"""The analysis of every task that labels windows."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch

from chew_hub.decoding.chews import Peak
from chew_hub.decoding.cycles import TRACE_RATE
from chew_hub.decoding.timeline import Timeline
from chew_hub.decoding.windows import WindowScores, decode, label_probabilities
from chew_hub.marks import cells_at, painted, runs_of, window_edges
from chew_hub.models.calibratable import CalibratableClassifier
from chew_hub.models.feature_extraction import Features, Span
from chew_hub.models.modeling import WindowClassifier
from chew_hub.pipelines.analysis import Analysis
from chew_hub.pipelines.corrections import Marked, Vocabulary
from chew_hub.pipelines.window_scores import ScoredSpan, ScoredSpans
from chew_hub.processors import off_mps
from chew_hub.recording import Interval, Recording
from chew_hub.result import (
    CHEW,
    MISSING,
    OTHER,
    WORD,
    Event,
    Parts,
    Result,
    Segment,
    Stretch,
    Summary,
    Window,
    middle,
    ratio,
    stretch,
)
from chew_hub.signal.windows import WindowGrid

# Samples at the model's rate that a resampler needs after the last one used, and at most before the first.
_RESAMPLING_AHEAD, _RESAMPLING_BEHIND = 48, 800
# Live, a segment is closed after this long, so that memory is bounded.
_LONGEST_SEGMENT_S = 4 * 3600


class WindowAnalysis(Analysis):
    """A task's subclass implements `summary`, and may replace `segments`; for events, `trace` and `peaks`."""

    # Live, the windows that become final together. It is fixed, so the chunks' size makes no difference.
    live_step: ClassVar[int] = 2

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._ahead, self._behind = self.config.ahead_and_behind
        slowest = min(self.extractor.sampling_rates.values())
        self._after_s = self.extractor.context_s + _RESAMPLING_AHEAD / slowest
        self._before_s = self.extractor.context_s + _RESAMPLING_BEHIND / slowest
        self._spans = ScoredSpans(round(self.extractor.hop_s * TRACE_RATE))
        self._scored, self._final, self._last_active, self._last_peak_s = 0, 0, -1, -np.inf
        self._has_signal: dict[str, np.ndarray] = {}
        self._moments: dict[str, np.ndarray] = {}
        self._standardised_by = ""
        # The final windows and peaks whose segment may yet go on.
        self._open_labels: list[str] = []
        self._open_scores: list[float] = []
        self._open_peaks: list[Peak] = []

    def score(self, features: Features) -> tuple[WindowScores, torch.Tensor | None]:
        """A span's scores, and any tracks of the model's. Any PreTrainedModel that gives logits will do."""
        return getattr(type(self.model), "score", WindowClassifier.score)(self.model, features)

    def trace(self, span: Span, features: Features) -> dict[str, np.ndarray]:
        """Signals at TRACE_RATE over the span, with time last. `features` has any `tracks` of the model's."""
        return {}

    def peaks(self, recording: Recording, timeline: Timeline) -> list[Peak]:
        """The events in the timeline's traces."""
        return []

    def event(self, peak: Peak) -> Event:
        """A peak as a result lists it."""
        return peak.event(CHEW)

    def segments(self, timeline: Timeline, peaks: list[Peak]) -> list[Segment]:
        """The segments of final windows."""
        return timeline.segments(*self.config.kinds, self.config.unclear_label)

    def on_final(self, timeline: Timeline) -> None:
        """Sees each window once, when its label is final."""
        lengths = np.diff(timeline.edges)
        for label in set(timeline.labels.tolist()):
            self.seconds_by_label[label] += lengths[timeline.labels == label].sum()

    @property
    def step_s(self) -> float:
        return self.extractor.hop_s

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary([*dict.fromkeys(filter(None, [*self.config.kinds, self.config.unclear_label]))])

    def marked_segments(self, timeline: Timeline, peaks: list[Peak], meals: list[Interval]) -> list[Segment]:
        """As `segments`, where a user has marked the timeline, the peaks and any meals."""
        return self.segments(timeline, peaks)

    def replay(self, result: Result, marked: Marked) -> tuple[Parts, list[Stretch]]:
        hops, duration_s = np.array(window_edges(result)), result["summary"]["duration_s"]
        cuts = [*hops, *(min(time, duration_s) for meal in marked.meals for time in meal[:2])]
        edges, labels = painted(marked.runs, duration_s, cuts)
        labels[labels == ""] = OTHER
        at_middles = labels[cells_at(edges, (hops[:-1] + hops[1:]) / 2)]
        windows: list[Window] = [
            own
            if own["label"] == label
            else {**stretch(own["start"], own["end"], label), "score": float(label != MISSING)}
            for own, label in zip(result["windows"], at_middles, strict=True)
        ]
        scores = np.array([window["score"] for window in windows])
        grid = WindowGrid(duration_s, self.extractor.window_s, self.extractor.hop_s)
        self.on_final(Timeline(grid, at_middles, scores, cuts=hops))
        self.seconds_by_label.clear()  # The runs give those exactly.
        events = [event for event in marked.events if event["label"] != WORD]
        times = np.array([middle(event) for event in events])
        periods = np.gradient(times).tolist() if len(times) > 1 else [0.0] * len(times)
        peaks = [
            Peak(middle(event), 0, period, event["score"], label)
            for event, period, label in zip(events, periods, labels[cells_at(edges, times)], strict=True)
        ]
        if CHEW in self.vocabulary.events:
            self.chews_outside_bouts = sum(peak.label not in self.config.chewing_labels for peak in peaks)
        timeline = Timeline(grid, labels, scores[cells_at(hops, edges[:-1])], cuts=edges)
        parts: Parts = {
            "windows": windows,
            "segments": self.marked_segments(timeline, peaks, marked.meals),
            "events": [
                {**self.event(peak), "start": event["start"], "end": event["end"]}
                for event, peak in zip(events, peaks, strict=True)
            ],
        }
        return parts, runs_of(edges, labels)

    def chewing_summary(self) -> Summary:
        """The measures of the tasks that count chews."""
        chewing_s, count = self.seconds(*self.config.chewing_labels), self.event_counts[CHEW]
        rate = ratio(count - self.chews_outside_bouts, chewing_s)
        summary = {"chewing_s": chewing_s, "chew_count": count, "chewing_rate_hz": rate}
        by_label = {kind: self.seconds(kind) for kind in self.config.kinds}
        return summary | ({"label_s": by_label} if self.config.has_new_kinds else {})

    @property
    def delay_s(self) -> float:
        return (self.live_step + self._ahead - 1) * self.extractor.hop_s + self._after_s

    @property
    def wanted_s(self) -> float:
        return self._final * self.extractor.hop_s + self.extractor.window_s + self.delay_s

    @property
    def needed_from_s(self) -> float:
        return self._scored * self.extractor.hop_s - self._before_s

    def notes(self, recording: Recording) -> list[str]:
        notes = []
        if self._standardised_by:
            notes = [f"standardised by {self._standardised_by}; calibrate to use the wearer's own statistics"]
        for name, stream in recording.streams.items():
            if dead := np.array(stream.channels)[~self._has_signal[name]].tolist():
                notes.append(f"{name}: no signal in {', '.join(dead)}")
        return list(recording.with_notes(*notes).notes)

    def advance(self, recording: Recording, reached_s: float | None) -> Parts:
        grid = self.extractor.grid(recording)
        ready = (
            grid if reached_s is None else WindowGrid(reached_s - self._after_s, grid.window_s, grid.hop_s)
        )
        parts: Parts = {"windows": [], "segments": [], "events": []}
        for _ in self._score(recording, len(ready)):
            while reached_s and (stop := self._final + self.live_step) + self._ahead <= self._scored:
                self._settle(recording, grid, stop, stop + self._ahead, parts)
        if reached_s is None:
            self._settle(recording, grid, len(grid), len(grid), parts)
        return parts

    @torch.inference_mode()
    def labels(self, recording: Recording) -> np.ndarray:
        """Just the label of each window of a whole, prepared recording."""
        grid = self.extractor.grid(recording)
        list(self._score(recording, len(grid)))
        return self.decoded(grid).labels

    @torch.inference_mode()
    def embed(self, recording: Recording) -> np.ndarray:
        rows = []
        for _, features in self._features(recording, len(self.extractor.grid(recording))):
            if isinstance(self.model, CalibratableClassifier):
                encoding = self.model.encode(**features)
                values = torch.cat([encoding.embedding, encoding.cues.flatten(1)], 1)
            else:
                values = self.model(**features).logits
            rows.append(torch.where(features["usable"][:, None], values.float(), torch.nan).cpu().numpy())
        return np.concatenate(rows)

    def _features(self, recording: Recording, stop: int) -> Iterator[tuple[Span, Features]]:
        """Of the windows up to `stop` that are not yet scored."""
        extractor, device = self.extractor, self.model.device
        if not self.is_live and (extractor := extractor.for_wearer([recording])) is not self.extractor:
            self._standardised_by = "this recording alone, which is only fair if its classes are balanced"
        for span in extractor.spans(recording, self.batch_size, range(self._scored, stop)):
            if moments := extractor.moments(span):
                self._moments = {name: own + self._moments.get(name, 0) for name, own in moments.items()}
                self._standardised_by = "the stream so far"
            features = extractor.with_moments(self._moments).extract(span, off_mps(device))
            yield span, {name: values.to(device) for name, values in features.items()}

    def _score(self, recording: Recording, stop: int) -> Iterator[None]:
        """Scores the windows up to `stop`, and pauses after each span."""
        for span, features in self._features(recording, stop):
            scores, tracks = self.score(features)
            traces = self.trace(span, features if tracks is None else features | {"tracks": tracks})
            self._spans.add(ScoredSpan(span.windows, scores, traces))
            self._scored = span.windows.stop
            for name, excerpt in span.excerpts.items():
                self._has_signal[name] = excerpt.live.max(0)[excerpt.slots] | self._has_signal.get(
                    name, False
                )
            yield

    def decoded(self, grid: WindowGrid) -> Timeline:
        """Labels the windows of `grid`, and forgets those before it."""
        kept, config = self._spans.joined_from(grid.first), self.settings
        self.decoded_scores = scores = WindowScores._make(values[: len(grid)] for values in kept.scores)
        return Timeline(grid, *decode(scores, config, config.kinds, config.unclear_label), kept.traces)

    @cached_property
    def settings(self) -> Any:
        """The config, with this call's threshold."""
        if self.threshold is None:
            return self.config
        (settings := copy.copy(self.config)).gate_threshold = self.threshold
        return settings

    def probabilities(self) -> np.ndarray:
        """(windows, labels), for the windows that were last decoded."""
        return label_probabilities(self.decoded_scores, self.settings)

    def with_scores(self, windows: list[Window], among: slice) -> list[Window]:
        """`windows` lie at `among` in those that were last decoded."""
        if self.top_k:
            table = self.probabilities()[among]
            for window, own in zip(windows, table.tolist(), strict=True):
                window["scores"] = (
                    {} if window["label"] == MISSING else self.likeliest(self.config.labels, own)
                )
        return windows

    def _settle(self, recording: Recording, grid: WindowGrid, stop: int, seen: int, parts: Parts) -> None:
        """Makes the windows up to `stop` final, in view of those up to `seen`, and adds them to `parts`."""
        around = self.decoded(grid.part(max(0, self._final - self._behind), seen))
        own = slice(self._final - around.grid.first, stop - around.grid.first)
        new = Timeline(grid.part(self._final, stop), around.labels[own], around.scores[own])
        labels, peaks = new.labels.tolist(), []
        if is_active := not set(labels) <= {OTHER, MISSING}:
            self._last_active = stop
        if is_active or self._last_active == self._final:
            peaks = self._untold(self.peaks(recording, around), *new.grid.edges[[0, -1]].tolist())
        self._final = stop
        self._open_labels += labels
        self._open_scores += new.scores.tolist()
        self._open_peaks += peaks
        self.on_final(new)
        parts["windows"] += self.with_scores(new.windows(), own)
        parts["events"] += map(self.event, peaks)
        parts["segments"] += self._close(grid, len(labels), is_last=stop == seen)

    def _untold(self, peaks: list[Peak], start_s: float, end_s: float) -> list[Peak]:
        slack_s, same_share = self.config.live_peak_slack_s, self.config.live_same_peak
        untold = [
            peak
            for peak in peaks
            if start_s - slack_s <= peak.time < end_s
            and peak.time > self._last_peak_s + same_share * peak.period * (peak.time < start_s + slack_s)
        ]
        self._last_peak_s = untold[-1].time if untold else self._last_peak_s
        return untold

    def _close(self, grid: WindowGrid, added: int, is_last: bool) -> list[Segment]:
        """The segments that nothing later can change."""
        labels, first = self._open_labels, self._final - len(self._open_labels)
        has_activity, quiet_s = self._last_active > first, (self._final - self._last_active) * grid.hop_s
        count = len(labels)
        if (
            has_activity
            and not is_last
            and quiet_s <= self.settling_s
            and count * grid.hop_s <= _LONGEST_SEGMENT_S
        ):
            changes = [at for at in range(max(1, count - added), count) if labels[at] != labels[at - 1]]
            count = 0 if self.settling_s or not changes else changes[-1]
        segments: list[Segment] = []
        if count and has_activity:
            own = grid.part(first, first + count)
            closed = Timeline(own, np.array(labels[:count]), np.array(self._open_scores[:count]))
            segments, end_s = self.segments(closed, self._open_peaks), float(own.edges[-1])
            self._open_peaks = [peak for peak in self._open_peaks if peak.time >= end_s]
        del labels[:count], self._open_scores[:count]
        return segments
