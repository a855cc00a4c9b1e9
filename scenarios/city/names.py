"""Made-up names for a city's users."""

from .streams import Streams

_FIRST_NAMES = (
    "aarav", "aditi", "amir", "ana", "arjun", "ben", "chen", "dev", "diya",
    "eli", "farah", "gita", "hana", "ishaan", "jia", "kabir", "kai", "lena",
    "maya", "meera", "mo", "neha", "nia", "omar", "priya", "rahul", "ravi",
    "rohan", "sana", "sara", "tara", "uma", "vik", "yuki", "zara", "zoe",
)  # fmt: skip
_GROUPS = "resident", "visitor", "newcomer", "attacker"
"""Each is numbered on its own, so that one more attacker does not rename the later visitors."""


def invent_name(streams: Streams, group: str) -> str:
    number = len(_GROUPS) * (streams.count("name", group) - 1) + _GROUPS.index(group) + 1
    return f"{_FIRST_NAMES[streams.hash('name', number) % len(_FIRST_NAMES)]}{number}"
