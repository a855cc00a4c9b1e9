"""Reading opening hours as people write them."""

import re
from datetime import datetime, timedelta

import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from opening_hours import OpeningHours, State, validate
from tourtrust.domains.hours.reading import to_osm
from tourtrust.scenarios.city.places import KINDS

MONDAY = datetime(2025, 1, 6)
DAY, WEEK = 24 * 60, 7 * 24 * 60
NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)

READ = {
    "2000-2359": "20:00-23:59",
    "09:00-17:00, Mo-Fr": "Mo-Fr 09:00-17:00",
    "09:00-17:00; Mo-Fr": "Mo-Fr 09:00-17:00",
    "10:00-18:00, Apr-Oct": "Apr-Oct 10:00-18:00",
    "10-10pm": "10:00-22:00",
    "10am-10": "10:00-22:00",
    "6pm-11": "18:00-23:00",
    "6pm-2": "18:00-02:00",
    "6-11pm": "18:00-23:00",
    "11-3pm": "11:00-15:00",
    "9am-5.30pm": "09:00-17:30",
    "9-12, 14-18": "09:00-12:00,14:00-18:00",
    "Mon 18:00-26:00": "Mo 18:00-02:00",
    "12 Noon to 12 Midnight": "12:00-24:00",
    "Open daily from 10 a.m. until 6 p.m.": "10:00-18:00",
    "weekdays 9.30-17.30, weekends 9h30-12h": "Mo-Fr 09:30-17:30, Sa-Su 09:30-12:00",
    "Mon, Wed & Fri 0900-1700": "Mo,We,Fr 09:00-17:00",
    "Mon.-Fri. 9am-5pm Sat. 10 AM to 2 PM": "Mo-Fr 09:00-17:00, Sa 10:00-14:00",
    "Open 24 hours": "24/7",
    "24/7 except Sunday": "Mo-Sa 00:00-24:00",
    "Mon-Sun closed": "off",
    "Sunrise to Sunset": "sunrise-sunset",
    "dawn to dusk": "dawn-dusk",
    "9am till sunset": "09:00-sunset",
    "Monday: Open 24 hours; Tuesday: Open 24 hours": "Mo-Tu 00:00-24:00",
    "11am to 10pm (Mon-Thu), 11am to 11pm (Fri-Sun)": "Mo-Th 11:00-22:00, Fr-Su 11:00-23:00",
    "Closed (Mon), 11am-10pm (Tue-Sun)": "Tu-Su 11:00-22:00",
    "11am to 10pm (Mon, Wed), Tue Closed": "Mo,We 11:00-22:00",
    "9am-5pm Mon-Fri, Sun closed": "Mo-Fr 09:00-17:00",
    "9am-5pm Mon-Fri, Sat 10am-2pm": "Mo-Fr 09:00-17:00, Sa 10:00-14:00",
    "9am-5pm, Sat, Sun closed": "Mo-Fr 09:00-17:00",
    "9am-5pm; closed on Mondays": "Tu-Su 09:00-17:00",
    "Daily except Monday 9am-5pm": "Tu-Su 09:00-17:00",
    "9am-5pm except Sunday 10am-2pm": "Mo-Sa 09:00-17:00, Su 10:00-14:00",
    "daily 12-3pm; daily 7-11pm except Mon": "Mo 12:00-15:00, Tu-Su 12:00-15:00,19:00-23:00",
    "Mon-Fri 9am-5pm (closed 1-2pm)": "Mo-Fr 09:00-13:00,14:00-17:00",
    "Mon-Sat 9am-1pm; Mon-Sat 4pm-8pm": "Mo-Sa 09:00-13:00,16:00-20:00",
    "Mon-Tue 9am-5pm; Tue 6pm-9pm": "Mo 09:00-17:00, Tu 09:00-17:00,18:00-21:00",
    "Mon-Sat 9am-6pm; Sat 9am-1pm": "Mo-Fr 09:00-18:00, Sa 09:00-13:00",
    "Fri-Sat 6pm-2am; Sun 12pm-10pm": "Fr-Sa 18:00-02:00, Su 12:00-22:00",
    "Sat 10:00-10:00": "Sa 22:00-10:00 unknown, Sa 10:00-22:00",
    "Apr-Oct 9am-5pm": "Apr-Oct 09:00-17:00",
    "Apr-Oct 9-17": "Apr-Oct 09:00-17:00",
    "1 April - 15th October 9am-5pm": "Apr 01-Oct 15 09:00-17:00",
    "Closed Mondays; Apr-Oct 9am-5pm": "Apr-Oct Tu-Su 09:00-17:00",
    "9am-5pm; Jul-Aug 9am-9pm": "Jan-Jun,Sep-Dec 09:00-17:00, Jul-Aug 09:00-21:00",
    "10am-6pm, closed Mondays and 31 December": "Jan 01-Dec 30 Tu-Su 10:00-18:00",
    "Summer (Apr-Oct): 9am-6pm; Winter (Nov-Mar): 10am-4pm; closed Mondays": (
        "Jan-Mar,Nov-Dec Tu-Su 10:00-16:00, Apr-Oct Tu-Su 09:00-18:00"
    ),
    "Jan-Jun: Mon 9am-5pm, Sat 10am-2pm; Jul-Dec: Sun 10am-2pm": (
        "Jan-Jun Mo 09:00-17:00, Jan-Jun Sa 10:00-14:00, Jul-Dec Su 10:00-14:00"
    ),
    "Mon-Fri 9am-5pm, closed on public holidays": "Mo-Fr 09:00-17:00, PH off",
    # The library accepts these, and would misread them.
    "1900-2300": "19:00-23:00",
    "2000-2200; Mo off": "Tu-Su 20:00-22:00",
    "Sa, Su 10:00-14:00": "Sa,Su 10:00-14:00",
    "09:00-17:00; Sa, Su off": "09:00-17:00; Sa,Su off",
    "10:00-14:00;18:00-22:00;": "10:00-14:00,18:00-22:00",
    "Mo off; 10:00-18:00": "Tu-Su 10:00-18:00",
    # A word processor's dashes do not make it a plain form.
    "Mo–Fr 09:00–17:00; We 18:00–20:00": "Mo-Fr 09:00-17:00; We 18:00-20:00",
}

REFUSED = {
    "am or pm": [
        "10-10", "9-5", "9-12, 2-6", "2-6", "7-11", "7am-10", "11-2am", "10-midnight", "18-11",
        "07:00-10pm", "9:00-5:00", "Mo-Fr 09:00-5:30", "9:00-12:00, 2:00-6:00", "13pm-14pm",
        "12:00-15:00, 7:00-11:00", "Mon 11:00-10:00", "sunrise-6",
    ],
    "which days": [
        "10am-6pm, 10am-9pm Fridays", "9am-5pm, Mon-Fri, Sun closed", "9am-5pm Mon-Fri, 6pm-9pm",
        "Mon-Fri 9am-5pm; Jul-Aug 9am-9pm", "Apr-Oct Mon-Fri 9am-5pm; Sat 10am-2pm",
        "Mon 9am-5pm; Sat 9am-4pm; closed 1-2pm", "9am-5pm, closed Mondays except holidays",
        "Daily, closed Mondays, 9am-5pm", "Apr-Oct: closed Mon, 9am-5pm", "9am-5pm and holidays",
    ],
    "disagree": ["Mon-Fri 9am-5pm; Fri-Sun 10am-10pm", "Mon 9am-5pm; Mon closed"],
    "a season opens": ["9am-5pm; closed Mon; Jul-Aug daily 9am-9pm"],
    "dates or times": ["Jun 10-18", "May 9-5"],
    "no times": ["daily", "Mon-Fri"],
    "when the place is open": ["closed Mondays"],
    "no closing time": ["5pm till late"],
    "give its months": ["Summer 9am-5pm"],
    "not a time of day": ["9:75-17:00", "9-25"],
    "does not exist": ["9am-5pm; closed Feb 30"],
    "cannot be read": [
        "whenever", "Mon-Wed-Fri 9am-5pm", "9am-5pm by appointment", "\ud800", "from May 9am-5pm",
        "9am-5pm, open on holidays", "April - 15 October 9am-5pm",
    ],
    "cannot be worked out": ["(sunset+23:00)-25:00"],
}  # fmt: skip

UNTOUCHED = [
    "Mo-Su 09:00-18:00; 13:00-14:00 off",
    "Su[1,3-4] 10:00-14:00",
    "Sa,Su,PH 10:00-18:00",
    "10:00-18:00; Dec 24-26 off",
    "Mo-Sa 09:00-13:00; Mo-Sa 16:00-20:00",
    "Mo-Fr 9:00-17:00",
    "10:00-02:00",
    "2025-2030 Mo-Fr 09:00-17:00",
    'Mo 10:00-12:00 "Mon, Tu, 9-5 at noon" || "by appointment"',
    *sorted({hours for kind in KINDS.values() for hours in kind.hours}),
]


@pytest.mark.parametrize("text", READ)
def test_a_plain_form_is_read_as_a_person_reads_it(text):
    assert to_osm(text) == READ[text]
    assert to_osm(READ[text]) == READ[text]


@pytest.mark.parametrize(
    ("text", "cause"), [(text, cause) for cause in REFUSED for text in REFUSED[cause]], ids=ascii
)
def test_what_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        to_osm(text)


@pytest.mark.parametrize("text", UNTOUCHED)
def test_openstreetmap_text_is_untouched(text):
    assert to_osm(text) == text


def test_a_night_belongs_to_the_day_on_which_it_starts_also_around_a_holiday():
    bar = OpeningHours(to_osm("6pm-2am, closed on holidays"), country="FR")
    times = [(24, 20), (25, 1), (25, 20), (26, 1), (26, 20)]
    states = [bar.is_open(datetime(2025, 12, day, hour)) for day, hour in times]
    assert states == [True, True, False, False, True]


def test_holidays_and_dates_with_hours_of_their_own():
    text = "Mon-Sat 9am-5pm; Sundays and holidays 10am-2pm; closed Dec 25; Dec 24 9am-noon"
    shop = OpeningHours(to_osm(text), country="FR")
    times = [(7, 14, 11), (7, 14, 15), (7, 15, 15), (12, 24, 11), (12, 24, 13), (12, 25, 11)]
    states = [shop.is_open(datetime(2025, *time)) for time in times]
    assert states == [True, False, True, True, False, False]


@st.composite
def days(draw):
    """A day's ranges in minutes, in order. The last may run into the next morning."""
    count = draw(st.integers(0, 3))
    quarters = draw(st.sets(st.integers(0, 95), min_size=2 * count, max_size=2 * count))
    ends = [15 * quarter for quarter in sorted(quarters)]
    if ends and draw(st.booleans()):
        ends[-1] = DAY + 15 * draw(st.integers(0, min(24, max(0, ends[-2] // 15 - 1))))
    return tuple(zip(ends[::2], ends[1::2], strict=True))


@st.composite
def weeks(draw):
    kinds = draw(st.lists(days(), min_size=1, max_size=3).filter(any))
    return draw(st.lists(st.sampled_from(kinds), min_size=7, max_size=7).filter(any))


def twelve(minute, form="{h}:{m:02}{half}", short="{h}{half}"):
    hour, minute = divmod(minute % DAY, 60)
    half = "am" if hour < 12 else "pm"
    return (form if minute else short).format(h=hour % 12 or 12, m=minute, half=half)


def google_range(opens, closes):
    form = "{h}:{m:02}\u202f{half}"
    first, last = (twelve(minute, form, form).upper() for minute in (opens, closes))
    if opens // 720 == closes // 720:
        first = first[:-3]
    return f"{first}\u2009–\u2009{last}"


def in_words(minute):
    return {0: "12 Midnight", 720: "12 Noon"}.get(minute % DAY) or twelve(minute)


def twenty_four(form):
    return lambda *ends: "-".join(form.format(*divmod(end % DAY, 60)) for end in ends)


RANGES = {
    "am and pm": lambda opens, closes: f"{twelve(opens)}-{twelve(closes)}",
    "dotted": lambda *ends: " till ".join(twelve(end, "{h}.{m:02} {half}") for end in ends),
    "words": lambda opens, closes: f"{in_words(opens)} to {in_words(closes)}",
    "google": google_range,
    "09:30": twenty_four("{:02}:{:02}"),
    "09.30": twenty_four("{:02}.{:02}"),
    "09h30": twenty_four("{:02}h{:02}"),
    "0930": twenty_four("{:02}{:02}"),
}


def grouped(week):
    """Each set of ranges with the names of its days, runs of three or more as Mon-Wed."""
    for ranges in dict.fromkeys(week):
        runs = []
        for day in (day for day in range(7) if week[day] == ranges):
            if runs and runs[-1][-1] == NAMES[day - 1][:3]:
                runs[-1].append(NAMES[day][:3])
            else:
                runs.append([NAMES[day][:3]])
        names = [f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs]
        yield ", ".join(names), ranges


def layouts(week, write):
    def times(ranges, joint=", "):
        return joint.join(write(*one) for one in ranges) or "Closed"

    groups = list(grouped(week))
    opening = [(names, ranges) for names, ranges in groups if ranges]
    closures = [f"closed on {names}" for names, ranges in groups if not ranges]
    each_day = [f"{name}: {times(ranges)}" for name, ranges in zip(NAMES, week, strict=True)]
    yield "; ".join(each_day)
    yield "\r\n".join(each_day)
    yield " ".join(each_day)
    yield "\n".join(each_day).replace(": ", "\n")
    yield ", ".join(f"{times(ranges)} ({names})" for names, ranges in groups)
    yield "; ".join(f"{times(ranges)} {names}" for names, ranges in opening)
    yield ", ".join(f"{names} {times(ranges, ' & ')}" for names, ranges in groups)
    yield "; ".join([f"{names} {times(ranges, ' and ')}" for names, ranges in opening] + closures)
    yield "; ".join(f"{names} {write(*one)}" for names, ranges in opening for one in ranges)
    if len(opening) == 1 and closures:
        yield f"Daily {times(opening[0][1])} except {closures[0].removeprefix('closed on ')}"


def minutes_open(osm):
    minutes = set()
    for start, end, state, _ in OpeningHours(osm).intervals(MONDAY, MONDAY + timedelta(7)):
        assert state != State.UNKNOWN
        if state == State.OPEN:
            minutes.update(range(*((at - MONDAY) // timedelta(minutes=1) for at in (start, end))))
    return minutes


@pytest.mark.parametrize("form", RANGES)
@settings(seeded, max_examples=30)
@given(week=weeks())
def test_a_week_written_in_any_plain_form_is_read_back(form, week):
    expected = {
        (day * DAY + minute) % WEEK
        for day, ranges in enumerate(week)
        for opens, closes in ranges
        for minute in range(opens, closes)
    }
    for text in layouts(week, RANGES[form]):
        assert minutes_open(to_osm(text)) == expected, text


CLOCKS = st.builds("{:02}:{:02}".format, st.integers(0, 23), st.sampled_from([0, 15, 30]))
TIMES = CLOCKS | st.sampled_from(["sunrise", "dusk", "(sunset-01:00)"])
OSM_RULES = st.tuples(
    st.sampled_from(["", "Apr-Oct", "Dec 24-26", "2025", "week 01-10", "easter", "Nov 01-Mar 15"]),
    st.sampled_from(["Mo-Fr", "Sa,Su", "Su[1,3-4]", "Fr-Mo", "PH", "SH", "We[-1]", "Sa,PH"]),
    st.lists(st.builds("{}-{}".format, TIMES, TIMES), min_size=1, max_size=3).map(",".join),
    st.sampled_from(["", "off", "unknown", 'open "9-5, or noon"']),
).map(lambda parts: " ".join(filter(None, parts)))


@seeded
@given(st.lists(OSM_RULES, min_size=1, max_size=4), st.sampled_from(["; ", ";", ", ", " || "]))
def test_any_openstreetmap_text_is_untouched(rules, joint):
    assert to_osm(joint.join(rules)) == joint.join(rules)


PIECES = (
    "Mon Fri Sa daily holidays PH Apr Dec 24 9 5 12 0900 9am 5pm 9am-5pm 6pm-2am 10:00-10:00 noon "
    "sunset closed off except to - , ; : ( ) & . 24/7 \n"
)


@settings(seeded, max_examples=600)
@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=8).map(" ".join) | st.text())
def test_any_text_is_refused_or_becomes_valid(text):
    try:
        osm = to_osm(text)
    except ValueError as error:
        assert str(error).split()[0] in ("has", "does", "cannot", "names", "gives", "closes")
    else:
        assert validate(osm)


def test_the_manuals_examples():
    page = (ROOT / "docs/hours.md").read_text("utf-8")
    sections = {section.split("\n")[0]: section for section in page.split("\n## ")}
    row = re.compile(r"^\| `([^`]+)` \| `([^`]+)` \|", re.MULTILINE)
    read = row.findall(sections["Plain forms"] + sections["OpenStreetMap's syntax"])
    refused = row.findall(sections["What is refused"])
    assert read and refused
    assert [(text, to_osm(text)) for text, _ in read] == read
    for text, instead in refused:
        assert validate(to_osm(instead))
        with pytest.raises(ValueError):
            to_osm(text)
