"""A user's marks, sorted into what a task's measures are made from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from chew_hub.marks import LONGEST_CHEW_S, WORD_MARK, as_mark, cells_at, is_word, painted, runs_in
from chew_hub.recording import Interval
from chew_hub.result import BITE, CHEW, MEAL, MISSING, OTHER, PAUSE, SWALLOW, WORD, Event, Result, stretch

# Labels that one task or another has. Where this one has no use for them, they are no mistake.
_COMMON = (BITE, CHEW, MEAL, PAUSE, SWALLOW)
_SHORTEST_NEW_RUN_S, _LONGEST_EVENT_S, _SLACK_S = 5.0, 30.0, 1.0


@dataclass(frozen=True)
class Vocabulary:
    """The labels that a task's marks may have, besides `other` and `missing`.

    Args:
        takes_new_runs: Whether a stretch may have any other label, as a dish may.
        synonyms: Other names for those labels.
        refused: Names that are no such new label, but `other`.
    """

    runs: Sequence[str]
    events: Sequence[str] = ()
    has_meals: bool = False
    takes_new_runs: bool = False
    synonyms: Mapping[str, str] = field(default_factory=dict)
    refused: Collection[str] = ()

    def named(self, marks: Iterable[Interval], duration_s: float) -> list[Interval]:
        """With each label spelt as the task does. Raises ValueError for a mark that cannot be meant."""
        own = [*self.runs, *self.events, *[MEAL] * self.has_meals, OTHER, MISSING]
        spelt = {label: label for label in _COMMON} | {**self.synonyms} | {n.casefold(): n for n in own}
        named = []
        for mark in marks:
            label = mark.label if is_word(mark) else spelt.get(mark.label.casefold(), "")
            length_s, fault = mark.end - mark.start, ""
            if mark.start > duration_s + _SLACK_S:
                fault = f"is past the recording's end at {duration_s:.4g} s"
            elif not label and mark.label.lower() in self.refused:
                fault = f"is no food or drink; call it {OTHER}"
            elif not label and not (self.takes_new_runs and length_s >= _SHORTEST_NEW_RUN_S):
                new = f", or a name of your own over {_SHORTEST_NEW_RUN_S:g} s or more" * self.takes_new_runs
                fault = f"is none of {', '.join(own)}{new}; a comment begins with '# '"
            elif label in self.events and length_s > (LONGEST_CHEW_S if label == CHEW else _LONGEST_EVENT_S):
                stretches = " or ".join(self.runs)
                fault = f"lasts {length_s:.0f} s, but marks a single {label}; a stretch is {stretches}"
            elif label in own and label not in self.events and not length_s:
                fault = "is a point, but needs a start and an end"
            if fault:
                raise ValueError(f"the label {mark.label!r} at {mark.start:.2f} s {fault}")
            named.append(mark._replace(label=label or mark.label.lower()))
        return named

    def new_in(self, marks: Iterable[Interval]) -> list[str]:
        """The labels of the user's own among marks that are `named`."""
        return sorted({mark.label for mark in marks if self.is_run(mark)} - {*self.runs, OTHER, MISSING})

    def is_run(self, mark: Interval) -> bool:
        """Of a mark that is `named`."""
        return mark.label in self.runs or not (mark.label in (*self.events, *_COMMON) or is_word(mark))


def new_labels_note(labels: Sequence[str]) -> str:
    """For labels that nothing could check."""
    return (
        f"these labels count as intake: {', '.join(labels)}; use `{OTHER}` or `drink` for one that is no food"
    )


class Marked(NamedTuple):
    """`runs` may overlap, and have `other` and `missing` among them. `events` are sorted by their middles."""

    runs: list[Interval]
    events: list[Event]
    meals: list[Interval]
    notes: list[str]

    @classmethod
    def of(cls, marks: Sequence[Interval], vocabulary: Vocabulary, result: Result) -> "Marked":
        """From marks that are `named`. What is missing in `result` stays so."""
        duration_s, found = result["summary"]["duration_s"], {as_mark(e): e for e in result["events"]}
        runs = [*filter(vocabulary.is_run, marks)]
        runs += [as_mark(run) for run in runs_in(result) if run["label"] == MISSING]
        events = sorted(
            (mark for mark in marks if mark.label in vocabulary.events or is_word(mark)),
            key=lambda mark: mark.start + mark.end,
        )
        edges, labels = painted(runs, duration_s)
        is_lost = labels[cells_at(edges, [(start + end) / 2 for start, end, _ in events])] == MISSING
        used = {*vocabulary.events, *vocabulary.runs, *[MEAL] * vocabulary.has_meals}
        unused = sorted({mark.label for mark in marks} & {*_COMMON} - used)
        notes = [f"{label} marks count towards nothing in this task" for label in unused]
        notes += [new_labels_note(new)] if (new := vocabulary.new_in(marks)) else []
        notes += [f"{is_lost.sum()} of the marks lie in missing time, and are not counted"] * bool(
            is_lost.any()
        )
        return cls(
            runs,
            [found.get(mark) or _event(mark) for mark, lost in zip(events, is_lost, strict=True) if not lost],
            [mark for mark in marks if mark.label == MEAL],
            notes,
        )


def _event(mark: Interval) -> Event:
    if is_word(mark):
        return {**stretch(*mark[:2], WORD), "score": 1.0, "text": mark.label.removeprefix(WORD_MARK)}
    return {**stretch(*mark), "score": 1.0}
