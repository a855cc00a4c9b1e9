import numpy as np
import pandas as pd
import pytest
from helpers import KEY, table
from scipy import stats
from sklearn import metrics as sk
from tourtrust.evaluation import evaluate
from tourtrust.evaluation.metrics import ratio
from tourtrust.methods import method_named
from tourtrust.scenarios import InputError


def test_errors_match_scikit_learn(ratings):
    result = evaluate(ratings, "cf", ranking=None)
    for domain in ("all", "hotel"):
        rows = result.predictions
        rows = rows if domain == "all" else rows[rows["domain"] == domain]
        expected = {"coverage": rows["covered"].mean()}
        for suffix, part in {"": rows, "_covered": rows[rows["covered"]]}.items():
            pair = part["rating"], part["prediction"]
            expected["mae" + suffix] = sk.mean_absolute_error(*pair)
            expected["rmse" + suffix] = sk.root_mean_squared_error(*pair)
        assert 0 < expected["coverage"] < 1
        assert result.table(domain).loc["cf"].to_dict() == pytest.approx(expected)
    maes = result.by_fold().query("domain == 'all' and metric == 'mae'")["value"]
    assert maes.mean() == pytest.approx(result.table().loc["cf", "mae"])


@pytest.mark.parametrize(("among", "least"), [("unrated", 4), ("test", 3)])
def test_list_metrics_match_scikit_learn(ratings, among, least):
    result = evaluate(ratings, "tdcdcars", ranking=among, n=3)
    catalogue, scores = sorted(set(ratings["item"])), []
    lists = result.lists.groupby(["fold", *KEY[:2]], observed=True)["item"].agg(list)
    for key, test in result.predictions.groupby(["fold", *KEY[:2]], observed=True):
        relevant = np.isin(catalogue, test["item"][test["rating"] >= least])
        if relevant.any():
            listed = lists[key]
            assert among == "unrated" or set(listed) <= set(test["item"])
            place = np.array([9 - listed.index(i) if i in listed else 0 for i in catalogue])
            both = sk.precision_score(relevant, place > 0), sk.recall_score(relevant, place > 0)
            scores.append((*both, sk.ndcg_score([relevant], [place], k=len(listed))))
    p, r, ndcg = np.mean(scores, axis=0)
    found = result.table().loc["tdcdcars", ["precision", "recall", "f_measure", "ndcg"]]
    assert found.tolist() == pytest.approx([p, r, stats.hmean([p, r]), ndcg]) and 0 < p < 1


def test_lists_follow_the_score_and_not_the_prediction():
    train, test = table("a x 1, b x 1, c x 1, a y 5, d z 3, a w 2"), table("d x 5, d y 1, d new 5")
    for among in ("unrated", "test"):
        result = evaluate(train, "popular", test=test, ranking=among, n=1)
        assert result.lists["item"].tolist() == ["x"]
        assert result.table().loc["popular", ["precision", "recall"]].tolist() == [1, 0.5]
    assert evaluate(train, "popular", test=test, n=3).table()["catalogue_coverage"].item() == 3 / 4


def test_with_one_rating_each_the_statistics_are_students(ratings):
    test = ratings.drop_duplicates("user")
    result = evaluate(ratings, ["cf", "everyone"], test=test, ranking=None)
    rows = result.predictions
    cf, everyone = (rows["prediction"] - rows["rating"]).abs().to_numpy().reshape(2, -1)
    mae = result.metrics.query("domain == 'all' and metric == 'mae'").iloc[0]
    assert [mae.low, mae.high] == pytest.approx(stats.ttest_1samp(cf, 0).confidence_interval())
    gap, paired = result.compare("cf").iloc[0], stats.ttest_rel(everyone, cf)
    assert [gap.low, gap.high, gap.p] == pytest.approx(
        [*paired.confidence_interval(), paired.pvalue]
    )


def test_intervals_agree_with_a_bootstrap_over_users(ratings):
    result = evaluate(ratings, "cf", ranking=None)
    rows = result.predictions.eval("square = (prediction - rating) ** 2")
    sums = rows.groupby("user", observed=True)["square"].agg(["sum", "size"]).to_numpy()
    drawn = sums[np.random.default_rng(0).integers(0, 40, (4000, 40))].sum(axis=1)
    found = result.metrics.query("domain == 'all' and metric == 'rmse'").iloc[0]
    error = (found.high - found.value) / stats.t.ppf(0.975, 39)
    assert error == pytest.approx(np.sqrt(drawn[:, 0] / drawn[:, 1]).std(), rel=0.06)
    assert np.isnan(ratio(np.ones(1), np.ones(1)).interval).all()


def test_sources_add_up_and_follow_the_method(ratings):
    methods = ["cf", "tdcdcars", "tdcdcars:depth=1"]
    result = evaluate(ratings[:250], methods, sources=True, ranking=None)
    sources = result.sources
    assert (1 - sources["no vote"]).tolist() == pytest.approx(result.table()["coverage"].tolist())
    assert (sources["propagated trust"] > 0).tolist() == [False, True, False]
    assert (sources["direct trust"] > 0).tolist() == [False, True, True]
    assert not any("distrust" in name for name in sources)


@pytest.mark.parametrize("among", ["unrated", "test"])
def test_our_own_exports_score_the_same_as_another_tools(ratings, among):
    ours = evaluate(ratings, {"x": method_named("cf")}, ranking=among, n=2)
    lists = {"x": ours.lists[::-1]} if among == "unrated" else None
    theirs = evaluate(
        ratings, [], predictions={"x": ours.predictions[::-1]}, lists=lists, ranking=among, n=2
    )
    shown = theirs.table()
    # Ours breaks ties by the number of neighbours, which a file does not hold.
    tolerance = 1e-9 if lists else 0.02
    pd.testing.assert_frame_equal(shown, ours.table()[shown.columns], atol=tolerance)
    assert "ndcg" in shown
    with pytest.raises(InputError, match="lacks 1 test rating of fold 1"):
        evaluate(ratings, [], predictions={"x": ours.predictions[1:]})
