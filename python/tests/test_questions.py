"""Answers, checked against pandas and the command line."""

import json
import subprocess

import pandas as pd
import pytest
import tablebayes
from tablebayes import Model

CHURN = "churn = 'Yes'"


def test_an_answer_has_the_counts_and_the_json_of_the_program(model: Model, customers: pd.DataFrame) -> None:
    answer = model.query(CHURN, given="tenure < 6")
    new = customers[customers.tenure < 6]
    assert (answer.hits, answer.matched) == ((new.churn == "Yes").sum(), len(new))
    assert answer.low < answer.probability < answer.high
    printed = subprocess.check_output(["pipeline", "query", model.path, CHURN, "--given", "tenure < 6", "--json"])
    assert answer.to_dict() == json.loads(printed)
    assert answer.to_pandas().hits.tolist() == [answer.hits]
    assert answer.value is None
    assert not hasattr(answer, "probabilty")


def test_groups_match_group_by(model: Model, customers: pd.DataFrame) -> None:
    groups = model.query("avg(monthly_charges)", by=["contract", "senior"])
    frame = groups.to_pandas().set_index(["contract", "senior"])
    expected = customers.groupby(["contract", "senior"]).monthly_charges.mean()
    assert frame.counted.to_dict() == pytest.approx(expected.to_dict())
    assert groups.to_polars().height == groups.group_count == 6
    assert "2 of 3 groups" in repr(model.query(CHURN, by="contract", limit=2))


def test_distributions_and_comparisons(model: Model, customers: pd.DataFrame) -> None:
    shares = model.query("contract").to_pandas()
    assert dict(zip(shares.state, shares.hits, strict=True)) == customers.contract.value_counts().to_dict()
    nested = model.query("churn", by="contract").to_pandas().set_index(["contract", "state"])
    assert nested.hits.to_dict() == customers.groupby(["contract", "churn"]).size().to_dict()
    comparison = model.query("avg(tenure)", "senior = 1", versus="senior = 0")
    means = customers.groupby("senior").tenure.mean()
    assert comparison.difference["value"] == pytest.approx(means[1] - means[0])
    assert comparison.to_pandas().side.tolist() == ["senior = 1", "senior = 0", "difference", "ratio"]


def test_an_adjusted_effect_is_the_standardized_rate(model: Model, customers: pd.DataFrame) -> None:
    rates = (customers.churn == "Yes")[customers.contract == "One year"].groupby(customers.internet).mean()
    expected = (rates * customers.internet.value_counts(normalize=True)).sum()
    assert model.query(CHURN, do="contract=One year", adjust="internet").probability == pytest.approx(expected, abs=0.01)


def test_english_and_why(model: Model, customers: pd.DataFrame) -> None:
    asked = model.ask("What is the probability that churn is Yes when tenure is under 6?")
    assert "tenure < 6" in asked.reading
    assert asked.probability == model.query(CHURN, "tenure < 6").probability
    why = model.why(CHURN, columns=["contract", "senior"])
    assert why.overall == pytest.approx((customers.churn == "Yes").mean(), abs=0.001)
    assert why.to_pandas().loc[0, ["column", "highest_value"]].tolist() == ["contract", "Month-to-month"]


@pytest.mark.parametrize(
    ("target", "given", "error", "message"),
    [
        ("churn = = 1", None, tablebayes.InputError, "="),
        ("tenur > 3", None, tablebayes.NoAnswerError, 'did you mean "tenure"'),
        (CHURN, "tenure < 3 AND tenure > 9", tablebayes.ImpossibleError, "cannot happen"),
        (CHURN, pd.Series([True]), tablebayes.InputError, "text"),
    ],
)
def test_refusals_have_their_own_classes(model: Model, target: str, given: str, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        model.query(target, given)
    assert model.query("count(*)").value == 4930


def test_sql_gives_the_same_answer(model: Model) -> None:
    with model.connect() as connection:
        found = connection.execute("SELECT bn_prob(getvariable('model'), ?, 'tenure < 6')", [CHURN]).fetchone()
    assert found == (model.query(CHURN, "tenure < 6").probability,)


def test_every_drawing_escapes_the_tables_text() -> None:
    name, value = "<i>kind</i>", "<script>alert(1)</script>"
    frame = pd.DataFrame({name: [value, "plain"] * 200, "value": [1, 0] * 200, "other": [1, 0] * 180 + [0, 1] * 20, "<u>same": 1})
    condition = f"\"{name}\" = '{value}'"
    with tablebayes.build(frame) as model:
        groups = model.query(condition, by="value")
        assert groups.to_pandas()[["value", "hits"]].values.tolist() == [[1, 200], [0, 0]]
        drawn = [
            model,
            groups,
            model.query("value = 1", condition),
            model.query(f'"{name}"'),
            model.query("avg(value)", by=f'"{name}"'),
            model.query("value = 1", condition, versus=f"NOT {condition}"),
            model.why("other = 1", columns=name),
            model.drift(frame),
        ]
        for result in drawn:
            html = result._repr_html_()
            assert "&lt;i&gt;kind" in html
            assert not any(tag in html for tag in ("<script", "<i>", "<u>"))
            assert result is model or name in repr(result)


def test_a_surveys_counts_are_called_weights() -> None:
    table = pd.DataFrame({"dose": ["low", "high"] * 20, "cured": ["yes", "yes", "no", "no"] * 10, "w": [2.5] * 40})
    with tablebayes.build(table, weight="w") as survey:
        answer = survey.query("cured", given="dose = 'high'")
        assert (answer.weighted, answer.matched) == (True, 50)
        assert "from matching rows that weigh 50" in repr(answer)
        assert "sums of the survey's weights" in repr(answer)
