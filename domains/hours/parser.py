"""Plain opening hours as a list of rules: which days and dates go with which times."""

from dataclasses import dataclass, field

from .times import Span, clock_in_use, read_range
from .tokens import HOLIDAY, WEEK, Kind, Token, tokens_of

_SELECTORS = (Kind.DAYS, Kind.DATES)
_BODIES = (Kind.TIMES, Kind.CLOSED)
_JOINTS = (Kind.COMMA, Kind.AND)
_BRACKETS = (Kind.BRACKET, Kind.BRACKET_END)
_SEPARATORS = (*_JOINTS, Kind.STOP)
_PUNCTUATION = (*_SEPARATORS, *_BRACKETS)

_LONGEST_OCCASION = 7
"""Up to this many dates are an occasion, such as Dec 24-26. More are a season."""


@dataclass
class Rule:
    days: frozenset[int] = frozenset()
    """Empty if the text names none, like `dates`."""
    dates: frozenset[int] = frozenset()
    spans: list[Span] = field(default_factory=list)
    closed: bool = False
    """For the whole day, or during `spans` if there are any."""
    heading: bool = False
    """Its dates came first, so they may head the rules that follow."""

    @property
    def is_occasion(self) -> bool:
        return 0 < len(self.dates) <= _LONGEST_OCCASION

    def select(self, tokens: list[Token]) -> None:
        for token in tokens:
            if token.kind is Kind.DAYS:
                self.days |= token.members
            elif token.kind is Kind.DATES:
                self.dates |= token.members


def _unclear_days() -> ValueError:
    return ValueError(
        "does not make clear which days go with which times; "
        "write them as in Mon-Fri 9am-5pm; Sat 10am-2pm"
    )


class _Parser:
    """Days may stand before their times or after them, and either may be a list."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.at = 0
        self.rules: list[Rule] = []
        self.clock = clock_in_use([time for token in tokens for time in token.times])

    def kind(self, at: int) -> Kind:
        return self.tokens[at].kind if at < len(self.tokens) else Kind.END

    def past(self, at: int, kinds: tuple[Kind, ...]) -> int:
        while self.kind(at) in kinds:
            at += 1
        return at

    def kinds(self, start: int, end: int) -> list[Kind]:
        return [token.kind for token in self.tokens[start:end]]

    def list_end(self, at: int) -> int:
        """Where a list of days and dates ends."""
        while self.kind(self.past(at, _JOINTS)) in _SELECTORS:
            at = self.past(at, _JOINTS) + 1
        return at

    def select(self, rule: Rule, end: int) -> None:
        """Give a rule the days and dates from here to `end`."""
        listed, kinds = self.tokens[self.at : end], self.kinds(self.at, end)
        triples = zip(kinds, kinds[1:], kinds[2:], strict=False)
        between = {joint for left, joint, right in triples if {left, right} == set(_SELECTORS)}
        if rule.closed and between & set(_JOINTS):
            # "Closed on Mondays and Dec 25" is two closures, not Mondays that fall on that date.
            dates = Rule(closed=True)
            dates.select([token for token in listed if token.kind is Kind.DATES])
            self.rules.append(dates)
            listed = [token for token in listed if token.kind is Kind.DAYS]
        elif Kind.AND in between:
            raise _unclear_days()
        rule.select(listed)
        self.at = end

    def parse(self) -> list[Rule]:
        self.at = self.past(0, _PUNCTUATION)
        while self.kind(self.at) is not Kind.END:
            if self.kind(self.at) in _SELECTORS:
                self.days_first()
            elif self.kind(self.at) is Kind.TIMES:
                self.times_first()
            elif self.kind(self.at) is Kind.CLOSED:
                self.closed_first()
            else:
                self.exception()
            self.at = self.past(self.at, _PUNCTUATION)
        return self.rules

    def days_first(self) -> None:
        """`Mon-Fri 9am-5pm`, `Apr-Oct (daily except Mon) 9am-5pm` or `Sunday: closed`."""
        rule = Rule(heading=self.kind(self.at) is Kind.DATES)
        end = self.list_end(self.at)
        rule.closed = self.kind(self.past(end, _PUNCTUATION)) is Kind.CLOSED
        self.select(rule, end)
        following = self.past(self.at, _PUNCTUATION)
        if self.kind(following) is (Kind.DATES if rule.days else Kind.DAYS):
            self.at = following
            self.select(rule, self.list_end(following))
        self.at = self.past(self.at, _PUNCTUATION)
        if self.kind(self.at) is Kind.CLOSED and self.kind(self.at + 1) in _SELECTORS:
            # "Mon closed Tue 9am-5pm" goes on to a new rule. "Daily, closed Mon, …" does not.
            if self.kind(self.at - 1) is not self.kind(self.at + 1) or rule.days == WEEK:
                raise _unclear_days()
        elif self.kind(self.at) is Kind.EXCEPT:
            self.at += 1
            self.leave_out(rule, self.list_end(self.at))
            self.at = self.past(self.at, _PUNCTUATION)

        if self.kind(self.at) is Kind.CLOSED:
            rule.closed = True
            self.at += 1
            if self.kind(self.at) is Kind.TIMES:
                self.times(rule, _JOINTS)
        elif self.kind(self.at) is Kind.TIMES:
            start = self.at
            self.times(rule, _SEPARATORS)
            if Kind.STOP in self.kinds(start, self.at) and self.kind(self.at) in _SELECTORS:
                raise _unclear_days()  # Mon-Fri 9am-5pm; 10am-2pm Sat, …
        else:
            raise ValueError("names days with no times; write them as in Mon-Fri 9am-5pm")
        self.late_selectors(rule)
        self.rules.append(rule)

    def late_selectors(self, rule: Rule) -> None:
        """The end of `Mon-Fri 9am-5pm (Apr-Oct)` or of `Apr-Oct 9am-5pm daily`."""
        start = self.past(self.at, (Kind.BRACKET,))
        end = self.list_end(start)
        if self.kind(start) not in _SELECTORS:
            return
        bracketed = start > self.at and self.kind(end) is Kind.BRACKET_END
        stands_alone = self.kind(end) in (Kind.END, Kind.STOP, Kind.EXCEPT)
        if bracketed or (stands_alone and self.kind(end + 1) not in _BODIES):
            late = Rule()
            late.select(self.tokens[start:end])
            if (late.days and rule.days) or (late.dates and rule.dates):
                raise _unclear_days()
            self.select(rule, end)

    def times_first(self) -> None:
        """`9am-5pm`, or `11am-3pm, 7pm-11pm (Mon-Thu)`."""
        rule, start = Rule(), self.at
        self.times(rule, _SEPARATORS)
        apart = Kind.STOP in self.kinds(start, self.at)
        self.select(rule, self.trailing_end())
        self.late_selectors(rule)
        if rule.days or rule.dates:
            spans = rule.spans
            overlap = any(a.overlaps(b) for at, b in enumerate(spans) for a in spans[:at])
            if apart or overlap:  # 10am-6pm, 10am-9pm Fridays
                raise _unclear_days()
        elif any(not earlier.closed for earlier in self.rules):
            raise _unclear_days()  # 9am-5pm Mon-Fri, 10am-2pm
        self.rules.append(rule)

    def closed_first(self) -> None:
        """`closed on Mondays`, `closed 1pm-2pm` or `closed Fri 1pm-2pm`."""
        rule = Rule(closed=True)
        self.at += 1
        if self.kind(self.at) is Kind.TIMES:
            self.times(rule, _JOINTS)
            self.late_selectors(rule)
        else:
            end = self.trailing_end()
            self.select(rule, end if end > self.at else self.list_end(self.at))
            if self.kind(self.at) is Kind.TIMES:
                self.times(rule, _JOINTS)
        if not (rule.days or rule.dates):
            if rule.spans and self.rules:
                self.share_days(rule)
            elif len(self.tokens) > self.past(1, _PUNCTUATION):
                raise _unclear_days()
        self.rules.append(rule)

    def share_days(self, pause: Rule) -> None:
        """Give a break that names no days those of the rule before it."""
        if len(self.rules) > 1 and not any(rule.closed and rule.spans for rule in self.rules):
            raise ValueError("does not say on which days the break is; name them")
        pause.days, pause.dates = self.rules[-1].days, self.rules[-1].dates

    def exception(self) -> None:
        """`… except Monday`, or `… except Sunday 10am-2pm`."""
        start = self.at = self.at + 1
        end = self.list_end(start)
        if end == start or not self.rules or self.rules[-1].closed:
            raise _unclear_days()
        has_own_body = self.kind(self.past(end, (Kind.BRACKET,))) in _BODIES
        if has_own_body and Kind.COMMA in self.kinds(start, end):
            end = self.trailing_end()  # except Mon, Sun 10am-2pm
            has_own_body = False
        self.leave_out(self.rules[-1], end, closes=not has_own_body)
        if has_own_body:
            self.at = start

    def leave_out(self, rule: Rule, end: int, *, closes: bool = True) -> None:
        """Take days out of a rule. Holidays, dates and days that it lacks close the place."""
        excepted = Rule()
        excepted.select(self.tokens[self.at : end])
        own = (rule.days or WEEK) & excepted.days - {HOLIDAY}
        if own:
            rule.days = (rule.days or WEEK) - own
            if not rule.days:
                raise _unclear_days()
        if closes and excepted.days - own:
            self.rules.insert(0, Rule(days=excepted.days - own, closed=True))
        if closes and excepted.dates:
            self.rules.insert(0, Rule(dates=excepted.dates, closed=True))
        self.at = end

    def times(self, rule: Rule, separators: tuple[Kind, ...]) -> None:
        while self.kind(self.past(self.at, separators)) is Kind.TIMES:
            self.at = self.past(self.at, separators)
            opens, closes = self.tokens[self.at].times
            rule.spans += read_range(opens, closes, self.clock, rule.spans)
            self.at += 1

    def trailing_end(self) -> int:
        """Where the days end that follow a rule's times, and those of the next rule begin."""
        start = self.past(self.at, (*_SEPARATORS, Kind.BRACKET))
        if self.kind(start) not in _SELECTORS:
            return self.at
        end = self.list_end(start)
        if self.kind(end) not in _BODIES:
            if Kind.AND in self.kinds(self.at, start):  # 9am-5pm and holidays
                raise _unclear_days()
            return end
        commas = [at for at in range(start, end) if self.kind(at) is Kind.COMMA]
        if start > self.at:  # 9am-5pm, Sat, Sun closed
            if commas and len(self.tokens[start].members) > 1:
                raise _unclear_days()
            return self.at
        next_days = self.past(end + 1, (Kind.BRACKET,))
        if self.kind(next_days) in _SELECTORS and not commas:
            if self.kind(self.list_end(next_days)) in _BODIES:
                raise _unclear_days()  # 9am-5pm Sat 10am-2pm Sun closed
            return end  # 9am-5pm Mon-Sat closed Sun
        if len(commas) == 1:
            return commas[0]  # 9am-5pm Mon-Fri, Sat 10am-2pm
        if commas or self.kind(start + 1) in _SELECTORS:
            raise _unclear_days()
        return self.at  # 9am-5pm Sun closed


def _carry_seasons(rules: list[Rule]) -> None:
    """Give a season that heads several rules, as in `Apr-Oct: Mon …, Tue …`, to each of them."""
    sections: list[list[Rule]] = []
    for rule in rules:
        if rule.heading and not rule.closed and not rule.is_occasion:
            sections.append([rule])
        elif sections and not rule.dates:
            sections[-1].append(rule)
    each_has_its_own = any(len(section) > 1 for section in sections[:-1])
    for head, *followers in sections:
        for rule in followers:
            if rule.closed and not each_has_its_own:
                continue  # a closure at the very end holds all year
            if len(sections) == 1:
                raise ValueError(
                    "does not make clear which days its months apply to; "
                    "put the months, or 'all year', before each group of days"
                )
            rule.dates = head.dates


def _check_seasons_have_days(rules: list[Rule]) -> None:
    """In `Mon-Fri 9am-5pm; Jul-Aug 9am-9pm`, the summer's weekends could be open or closed."""
    opening = [rule for rule in rules if not rule.closed and not rule.is_occasion]
    for at, rule in enumerate(opening):
        some_days_only = at > 0 and opening[0].days not in (frozenset(), WEEK)
        if rule.dates and not rule.days and some_days_only:
            raise ValueError("does not say on which days a season is open; name them")


def _check_closures_hold(rules: list[Rule]) -> None:
    """In `closed Mon; Jul-Aug daily 9am-9pm`, the summer's Mondays could be open or closed."""
    closed: set[int] = set()
    for rule in rules:
        if rule.closed and not rule.dates and not rule.spans:
            closed |= rule.days & WEEK
        elif not rule.closed and rule.dates and rule.days & closed and rule.days - closed:
            raise ValueError("closes a day that a season opens; name each season's days")


def rules_of(text: str) -> list[Rule]:
    """The rules of a plain text. Raises ValueError if it is unreadable or ambiguous."""
    rules = _Parser(tokens_of(text)).parse()
    _carry_seasons(rules)
    _check_seasons_have_days(rules)
    _check_closures_hold(rules)
    return rules
