"""A world's clock: simulated, or following the real one."""

from datetime import datetime, timedelta

from ..common.clock import (
    LAST,
    MINUTE,
    SECOND,
    instant,
    local,
    read_time,
    real_time,
    span_of,
    with_zone,
)
from ..common.errors import InputError
from .recording import Run


def period_of(hours: float) -> int:
    period = round(span_of(hours=hours).total_seconds() * SECOND)
    if period < 1:
        raise InputError(f"A period must be positive, not {hours} hours.")
    return period


class WorldClock:
    """Times are milliseconds since 1970, but for `now`."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.lead = 0
        """How far `advance` has taken a world on the real clock ahead of it."""

    @property
    def is_real(self) -> bool:
        return self.run.system.platform.settings.clock == "real"

    @property
    def time(self) -> int:
        agents_time = self.run.system.platform.now
        if not self.is_real:
            return agents_time
        real = real_time() + self.lead
        waited = 0 <= agents_time - real <= MINUTE  # a wait for a reply runs a little ahead
        return agents_time if waited else real

    @property
    def now(self) -> datetime:
        return local(self.time, self.run.system.platform.settings.timezone)

    def instant_of(self, when: str | datetime | timedelta) -> int:
        if isinstance(when, timedelta):
            return self.time + round(when.total_seconds() * SECOND)
        return instant(read_time(when, self.now))

    def follow(self) -> None:
        """Bring a world on the real clock to the present, with the work that fell due."""
        if not self.is_real:
            return
        run = self.run
        time, agents_time = self.time, run.system.platform.now
        if not (0 <= time - agents_time <= run.clock_slack or run.mode.stepping):
            with run.change(durable=False):
                if time > agents_time:
                    run.happen("advance", {"until": time})
                else:
                    run.happen("set_clock", {"time": time})
                run.settle()

    def skip_to_present(self) -> None:
        """Like `follow`, but the work that fell due is put off."""
        run = self.run
        before, run.postponing = run.postponing, True
        try:
            self.follow()
        finally:
            run.postponing = before

    def follow_by_the_minute(self) -> None:
        """For those who only read: an event for every look would fill the record."""
        platform = self.run.system.platform
        if self.is_real and self.time // MINUTE != platform.now // MINUTE and platform.is_idle:
            self.follow()

    def span_to(self, to: str | datetime | None, span: dict[str, float]) -> tuple[int, int]:
        """From when to when a move of the clock goes."""
        if to is not None and span:
            raise InputError("Move the clock by a span or to a time, not both.")
        self.follow()
        start = self.time
        until = self.instant_of(span_of(**span) if to is None else to)
        if until > LAST:
            raise InputError("The clock stops at the year 9000.")
        if until < start:
            raise InputError(f"The clock only moves forward, from {with_zone(self.now)}.")
        return start, until

    def move(self, until: int) -> None:
        """Move forward, with the work that falls due."""
        run = self.run
        if until <= run.system.platform.now:
            return
        if self.is_real:
            self.lead = max(self.lead, until - real_time())
        with run.change(durable=False):
            run.happen("advance", {"until": until})
            if not run.mode.stepping:
                run.settle()
