"""Seconds into a recording as the times that people read."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Clock:
    """`start` is None where the recording has no clock. Without `has_date`, only its time of day is known."""

    start: datetime | None = None
    has_date: bool = False

    @classmethod
    def of(cls, start_time: str | None, timezone: str | None = None) -> "Clock":
        """`timezone`, such as Europe/Berlin, applies to times that state their own zone or are Unix time."""
        if not start_time:
            return cls()
        if "T" not in start_time:
            return cls(datetime.combine(date(2000, 1, 1), time.fromisoformat(start_time)))
        start = datetime.fromisoformat(start_time)
        return cls(start.astimezone(ZoneInfo(timezone)) if timezone and start.tzinfo else start, True)

    def at(self, seconds: float) -> datetime:
        assert self.start is not None
        if self.start.tzinfo:  # Adding to the clock's face would ignore a daylight-saving change.
            return datetime.fromtimestamp(self.start.timestamp() + seconds, self.start.tzinfo)
        return self.start + timedelta(seconds=seconds)

    def stamp(self, seconds: float) -> str | None:
        """ISO 8601, for tables."""
        if not self.start:
            return None
        moment = self.at(seconds)
        return (moment if self.has_date else moment.time()).isoformat(timespec="milliseconds")

    def show(self, seconds: float, with_seconds: bool = True) -> str:
        if self.start:
            return self.at(seconds + 1e-3).strftime("%H:%M:%S" if with_seconds else "%H:%M")
        minutes, rest = divmod(int(seconds), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"

    @property
    def caption(self) -> str:
        if not self.start:
            return "time from the start (min:s)"
        return f"clock time ({self.start.tzname()})" if self.start.tzinfo else "clock time"

    @property
    def since_midnight_s(self) -> float:
        start = self.start
        return (
            start.hour * 3600 + start.minute * 60 + start.second + start.microsecond / 1e6 if start else 0.0
        )

    def days(self, duration_s: float) -> list[tuple[str, float, float]]:
        """Each date that the recording touches, with its seconds; one entry of "" if the date is unknown."""
        if not (self.start and self.has_date):
            return [("", 0.0, duration_s)]
        days, reached = [], 0.0
        while reached < duration_s:
            today = self.at(reached + 1e-3).date()
            midnight = datetime.combine(today + timedelta(1), time(), self.start.tzinfo)
            until = (
                midnight.timestamp() - self.start.timestamp()
                if self.start.tzinfo
                else (midnight - self.start).total_seconds()
            )
            days.append((today.isoformat(), reached, reached := min(until, duration_s)))
        return days
