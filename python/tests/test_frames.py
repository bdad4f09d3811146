"""Each kind of table, into a build and through scoring."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tablebayes
from tablebayes import Model

CHURN = "churn = 'Yes'"

KINDS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "pandas": lambda frame: frame.astype({"contract": "category", "tenure": "Int64"}),
    "polars": lambda frame: pl.from_pandas(frame).cast({"contract": pl.Categorical}),
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.Table.from_pandas,
    "batch": pa.RecordBatch.from_pandas,
    "duckdb": duckdb.from_df,
}


@pytest.fixture(scope="module")
def expected_scores(model: Model, customers_csv: Path) -> list[float]:
    return model.score(customers_csv, target=CHURN)["probability"].to_pylist()


@pytest.mark.parametrize("kind", ["pandas", "polars", "duckdb"])
def test_builds_from_each_kind(kind: str, customers: pd.DataFrame) -> None:
    rows = customers[["contract", "tenure", "churn"]].head(500)
    with tablebayes.build(KINDS[kind](rows)) as model:
        answer = model.query(CHURN, "contract = 'One year' AND tenure > 20")
    matching = rows[(rows.contract == "One year") & (rows.tenure > 20)]
    assert (answer.hits, answer.matched) == ((matching.churn == "Yes").sum(), len(matching))


def test_cut_ranges_are_ordered_categories() -> None:
    frame = pd.DataFrame({"band": pd.cut(pd.Series([1, 7, 7, 20] * 25), [0, 5, 10, 50]), "side": ["u", "v"] * 50})
    with tablebayes.build(frame) as model:
        assert model.query("band >= '(5, 10]'").hits == 75


@pytest.mark.parametrize("kind", KINDS)
def test_score_returns_the_same_kind(kind: str, model: Model, customers: pd.DataFrame, expected_scores: list[float]) -> None:
    table = KINDS[kind](customers)
    scored = model.score(table, target=CHURN)
    assert type(scored) is type(table)
    rows = pa.table(scored.collect() if kind == "lazy" else scored)
    assert rows.column_names == [*customers.columns, "probability"]
    assert rows["probability"].to_pylist() == expected_scores


def test_score_keeps_a_shuffled_and_repeating_index(model: Model, customers: pd.DataFrame, expected_scores: list[float]) -> None:
    # These are more rows than DuckDB gives to one thread.
    frame = customers.sample(130_000, replace=True, random_state=1).astype({"payment": "category"})
    scored = model.score(frame, target=CHURN)
    pd.testing.assert_frame_equal(scored.drop(columns="probability"), frame)
    assert scored.probability.tolist() == [expected_scores[row] for row in frame.index]


def test_score_options(model: Model, customers: pd.DataFrame) -> None:
    frame = customers.head(5).set_index("contract")
    scored = model.score(frame, CHURN, reasons=1, predict="internet", given_columns=["contract"], prefix="bn_")
    assert {"bn_probability", "bn_prediction", "bn_reasons"} <= set(scored.columns)
    assert scored.bn_probability.iloc[0] == pytest.approx(model.query(CHURN, "contract = 'Month-to-month'").probability, abs=0.02)
    assert model.score(customers.head(0), CHURN).shape == (0, customers.shape[1] + 1)
    with pytest.raises(tablebayes.InputError, match="probability"):
        model.score(customers.assign(probability=0), CHURN)


def test_unseen_values_warn_and_then_refuse(model: Model, customers: pd.DataFrame) -> None:
    with pytest.warns(tablebayes.TablebayesWarning, match="Cheque"):
        model.score(customers.replace({"payment": {"Mailed check": "Cheque"}}), CHURN)
    with pytest.raises(tablebayes.GateError, match="contract"):
        model.score(customers.assign(contract="Weekly"), CHURN)


def test_sample_and_drift(model: Model, customers: pd.DataFrame) -> None:
    rows = model.sample(1000, given="tenure < 6", seed=3).to_pandas()
    assert (len(rows), rows.tenure.max()) == (1000, 5)
    assert model.drift(customers).passed
    report = model.drift(customers.assign(monthly_charges=customers.monthly_charges * 2))
    assert not report.passed
    assert "monthly_charges" in report.drifted
    assert set(report.to_pandas().name) == set(model.columns)


def test_build_options_progress_and_saving(tmp_path: Path) -> None:
    table = tmp_path / "rows.csv"
    pd.DataFrame({"a, b": [1, 2] * 50, "x": range(100), "y": ["u", "v"] * 50}).to_csv(table, index=False)
    stages = []
    options = {"exclude": ["a, b"], "include": "x", "cuts": {"x": [10, 50]}, "keep_rows": 0, "force": True}
    with tablebayes.build(table, progress=lambda stage, done, total: stages.append(stage), **options) as model:
        assert model.columns == ["x", "y"]
        assert len(model.describe()["columns"][0]["states"]) == 3
        assert model.summary["kept_rows"] == 0
        model.save(tmp_path / "kept.bn")
        with pytest.raises(tablebayes.InputError, match="new folder"):
            model.save(tmp_path / "kept.bn")
    assert len(stages) > 1
    assert not Path(model.path).exists()
    with tablebayes.open(tmp_path / "kept.bn") as saved:
        assert saved.run_id == model.run_id


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([1, 2], {}, "a list is not a table"),
        (pd.DataFrame({"mixed": [1, "a"]}), {}, "column 'mixed'"),
        (pd.DataFrame({"x": [1, 2]}), {"colour": 1}, "colour"),
        ("missing.csv", {}, "missing.csv"),
    ],
)
def test_bad_builds_name_the_cause(table: Any, options: dict[str, Any], message: str) -> None:
    with pytest.raises(tablebayes.InputError, match=message):
        tablebayes.build(table, **options)


def test_a_missing_model_is_named() -> None:
    with pytest.raises(tablebayes.InputError, match="missing.bn"):
        tablebayes.open("missing.bn")
