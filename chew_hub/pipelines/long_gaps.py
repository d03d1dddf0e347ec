"""A long gap costs nothing: it is shortened before the analysis, and put back into the result."""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

from chew_hub.recording import Recording, Stream, long_gaps_of
from chew_hub.result import Result, rounded
from chew_hub.signal.resampling import end_to_end


class LongGaps:
    """The stretches that are taken out of a recording, each from the middle of a gap in all its streams.

    Args:
        kept_s: What stays of each gap. Nothing that a task finds may reach across so much.
        step_s: Only whole multiples of this go, so that windows keep their places.
    """

    def __init__(self, recording: Recording, kept_s: float, step_s: float) -> None:
        # Where each cut is in the shortened recording, and how much time has gone up to each part.
        self._cuts_s, self._gone_s = list[float](), [0.0]
        for start_s, end_s in long_gaps_of(recording.streams.values()):
            if (length_s := (end_s - start_s - kept_s) // step_s * step_s) > 0:
                self._cuts_s.append(start_s + kept_s / 2 - self._gone_s[-1])
                self._gone_s.append(self._gone_s[-1] + length_s)

    def taken_out(self, recording: Recording) -> Recording:
        """The shortened recording."""
        if not self._cuts_s:
            return recording
        return replace(
            recording, streams={name: self._shortened(own) for name, own in recording.streams.items()}
        )

    def _shortened(self, stream: Stream) -> Stream:
        cuts_s = [cut_s + gone_s for cut_s, gone_s in zip(self._cuts_s, self._gone_s, strict=False)]
        parts, rate = [], stream.sampling_rate
        for start_s, end_s in stream.stretches:
            first, last = (round((time_s - stream.start_s) * rate) for time_s in (start_s, end_s))
            gone_s = self._gone_s[bisect_left(cuts_s, start_s)]
            parts.append(replace(stream.part(first, last), start_s=stream.start_s + first / rate - gone_s))
        return end_to_end(parts)

    def put_back(self, result: Result) -> Result:
        """`result`, changed to the recording's own clock. A `missing` window across a cut spans all of it."""
        if self._cuts_s:
            listed = [row for value in result["summary"].values() if isinstance(value, list) for row in value]
            rows = [row for row in listed if isinstance(row, dict)]
            for part in (*result["windows"], *result["segments"], *result["events"], *rows):
                self._move(part)
            _lengthen(result["summary"], self._gone_s[-1])
        return result

    def _move(self, part: Any) -> None:
        before_s, after_s = (self._gone_s[bisect_left(self._cuts_s, part[edge])] for edge in ("start", "end"))
        part["start"], part["end"] = rounded(part["start"] + before_s), rounded(part["end"] + after_s)
        _lengthen(part, after_s - before_s)
        for bout in part.get("bouts", ()):
            self._move(bout)


def _lengthen(measures: dict[str, Any], seconds: float) -> None:
    for key in measures.keys() & {"duration_s", "missing_s"}:
        measures[key] = rounded(measures[key] + seconds)
