"""The section on row scores: a declared target's beside LightGBM's and a logistic regression's.

Times are CPU seconds on one thread, so a busy machine changes them little.
"""

import resource
import time
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from statistics import mean
from typing import Any

import duckdb
import lightgbm
import numpy as np
import pyarrow.parquet as pq
from common import duration, header, output, row
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from accuracy.tables import Run, Split

SCORED_ROWS = 100_000  # the held-out rows are repeated to about this many, for timing
LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Task:
    """A test of one column, and the other columns that no tool may use."""

    column: str
    test: str
    withheld: tuple[str, ...] = ()

    @property
    def target(self) -> str:
        return f"{self.column} {self.test}"


TASKS = {
    "flights": [Task("arr_delay", "> 15", ("dep_time", "dep_delay", "arr_time", "air_time"))],
    "weather": [Task("precip", "> 0"), Task("wind_speed", "> 15", ("wind_gust",))],
    "diamonds": [Task("cut", "= 'Ideal'"), Task("price", "> 5000")],
    "census": [Task("income", "= '>50K'"), Task("age", ">= 50")],
    "health": [Task("mdvis", "> 0")],
    "penguins": [Task("sex", "= 'female'")],
}


@dataclass(frozen=True)
class Scores:
    """One tool's probabilities for the held-out rows, with its seconds to train and to score one row."""

    probabilities: Any
    training: float = 0.0
    scoring: float = 0.0


def cpu_seconds(split: Split, *arguments: object) -> float:
    """Run our program on one thread."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    output(split.run.pipeline, *arguments, "--quiet", "--threads", 1)
    return used() - before


def ours(split: Split, task: Task, repeats: int) -> tuple[Scores, Scores]:
    """Our scores without the target declared, and with it. The training time is what declaring it adds."""
    train, held_out, repeated = (split.path(f"{name}.parquet") for name in ("known", "held_out", "repeated"))
    pq.write_table(split.train.drop_columns(list(task.withheld)), train)
    rows = split.held_out.drop_columns(list(task.withheld))
    pq.write_table(rows, held_out)
    pq.write_table(rows.take(np.tile(np.arange(rows.num_rows), repeats + 1)), repeated)
    model, scored = split.path("scorer.bn"), split.path("scored.parquet")

    def build(*flags: str) -> tuple[Any, float]:
        seconds = cpu_seconds(split, "build", "--force", "--table", train, "--out", model, *split.run.build_flags, *flags)
        cpu_seconds(split, "score", model, "--table", held_out, "--target", task.target, "--out", scored)
        return pq.read_table(scored)["probability"].to_numpy(), seconds

    def score(table: Path) -> float:
        return cpu_seconds(split, "sql", f"SELECT sum(bn_score('{model}', $${task.target}$$, t)) FROM '{table}' t")

    undeclared, plain_seconds = build()
    declared, seconds = build("--target", task.target)
    scoring = (score(repeated) - score(held_out)) / (repeats * rows.num_rows)  # the difference leaves out starting up
    return Scores(undeclared), Scores(declared, seconds - plain_seconds, scoring)


def features(split: Split, task: Task) -> tuple[Any, Any]:
    """The evidence of both halves, with text as categories that the training half has."""
    dropped = [task.column, *task.withheld]
    train, held_out = (half.drop_columns(dropped).to_pandas() for half in (split.train, split.held_out))
    for name in train.select_dtypes(exclude="number"):
        train[name] = train[name].astype("category")
        held_out[name] = held_out[name].astype("category").cat.set_categories(train[name].cat.categories)
    return train, held_out


def hits(half: Any, task: Task) -> Any:
    database = duckdb.connect(config={"autoinstall_known_extensions": "false"})
    return database.from_arrow(half).project(f"({task.target}) IS TRUE AS hit").fetchnumpy()["hit"]


def by_lightgbm(train: Any, labels: Any, held_out: Any, repeats: int) -> Scores:
    """Its defaults at a rate of 0.05, stopped early on the last fifth of the rows, and then fitted to them all."""
    settings = {"objective": "binary", "learning_rate": 0.05, "num_threads": 1, "verbose": -1}
    cut = len(train) * 4 // 5
    start = time.process_time()
    trial = lightgbm.train(
        settings,
        lightgbm.Dataset(train[:cut], labels[:cut]),
        num_boost_round=2000,
        valid_sets=[lightgbm.Dataset(train[cut:], labels[cut:])],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    model = lightgbm.train(settings, lightgbm.Dataset(train, labels), num_boost_round=trial.best_iteration)
    training = time.process_time() - start
    repeated = held_out.iloc[np.tile(np.arange(len(held_out)), repeats)]
    start = time.process_time()
    probabilities = model.predict(repeated, num_threads=1)
    return Scores(probabilities[: len(held_out)], training, (time.process_time() - start) / len(repeated))


def by_logistic_regression(train: Any, labels: Any, held_out: Any, repeats: int) -> Scores:
    """One-hot categories and standardised numbers, with the penalty that does best on the last fifth of the rows."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
    )
    cut = len(train) * 4 // 5
    start = time.process_time()
    encoded = encoder.fit_transform(train)

    def fit(strength: float, rows: int) -> Any:
        return LogisticRegression(C=strength, max_iter=1000).fit(encoded[:rows], labels[:rows])

    best = min((0.01, 0.1, 1, 10), key=lambda c: log_loss(labels[cut:], fit(c, cut).predict_proba(encoded[cut:])))
    model = fit(best, len(train))
    training = time.process_time() - start
    repeated = held_out.iloc[np.tile(np.arange(len(held_out)), repeats)]
    start = time.process_time()
    probabilities = model.predict_proba(encoder.transform(repeated))[:, 1]
    return Scores(probabilities[: len(held_out)], training, (time.process_time() - start) / len(repeated))


def loss(probabilities: Any, truth: Any) -> float:
    clipped = np.clip(probabilities, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return float(-np.mean(np.log(np.where(truth, clipped, 1 - clipped))))


def report(run: Run) -> None:
    excesses: list[list[float]] = []
    costs: list[list[str]] = []
    header("Log-loss", "Base rate", "LightGBM", "Declared", "Undeclared", "Logistic regression")
    for split in run.splits:
        repeats = ceil(SCORED_ROWS / split.held_out.num_rows)
        for task in TASKS[split.name]:
            name = f"{split.name}: `{task.target}`"
            labels, truth = hits(split.train, task), hits(split.held_out, task)
            train, held_out = features(split, task)
            undeclared, declared = ours(split, task, repeats)
            with threadpool_limits(1):
                peer = by_lightgbm(train, labels, held_out, repeats)
                linear = by_logistic_regression(train, labels, held_out, repeats)
            base, bar = loss(labels.mean(), truth), loss(peer.probabilities, truth)
            losses = [loss(scores.probabilities, truth) for scores in (declared, undeclared, linear)]
            row([name, *(f"{x:.4f}" for x in (base, bar, *losses))])
            excesses.append([(x - bar) / base for x in losses])
            tools = (declared, peer, linear)
            costs.append([name, *(f"{s.training:.2f} s" for s in tools), *(duration(s.scoring) for s in tools)])
    for label, summary in (("Mean", mean), ("Worst", max)):
        row([f"{label} excess over LightGBM", "", "", *(f"{summary(column):+.3f}" for column in zip(*excesses, strict=True))])
    header("CPU time", "Declaring adds", "LightGBM trains", "Logistic trains", "We score a row", "LightGBM does", "Logistic does")
    for cells in costs:
        row(cells)
