"""Why one item of a list is above the next."""

import pytest
from tourtrust.domains.answer import Answer, Pick
from tourtrust.domains.context import Context
from tourtrust.inspector.web.order import comparison

PLAIN = Pick("a", "", 4.0, 4.0, True, 3, None, None, ())
TOP = {"prediction": 5.0, "score": 5.0}
AIMED = {"uncertainty": 0.2}
NEAR = AIMED | {"prediction": 3.9, "score": 4.2, "adjustments": (("nearness", 0.3),)}


@pytest.mark.parametrize(
    ("aim", "above", "below", "said"),
    [
        (
            "",
            {"prediction": 4.001, "score": 4.001},
            {},
            "prediction is higher: 4.001 against 4.000",
        ),
        ("", TOP, TOP | {"neighbours": 2}, "top of the scale. The one with more neighbours"),
        ("", {"tie": "tied: by id"}, {"neighbours": 9}, "the id decides: a comes before b"),
        ("", {}, TOP | {"unknown": ("hours",)}, "With its hours unknown, b follows"),
        ("", {}, TOP | {"covered": False}, "No neighbour has rated b"),
        ("", {"why": "thai, as you asked"}, TOP, "Places with a liked tag come first"),
        ("", {"score": 70.0}, {"score": 9.0}, "Its score is higher: 70.00 against 9.00"),
        ("best", NEAR, AIMED, "gains most on “nearness”, though its prediction is lower"),
        ("best", AIMED | {"tie": "tied: more visitors first"}, AIMED, "more visitors comes first"),
        ("likely", {"score": 12.0}, {}, "chance of a visit is higher: 12.00% against 4.00%"),
    ],
)
def test_the_rule_that_decided_is_named(aim, above, below, said):
    picks = PLAIN._replace(**above), PLAIN._replace(item="b", **below)
    answer = Answer(1, "ana", "hotel", "m", 2, Context(likes="thai"), picks, 9, {}, {}, aim)
    assert said in comparison(answer, 0, 5.0)["rule"]
