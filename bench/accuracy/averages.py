"""The section on averages: `avg` on rare givens beside SQL's own, and how often its interval holds."""

from dataclasses import dataclass
from statistics import mean
from typing import Any

import numpy as np
from common import header, row

from accuracy.columns import Column, Condition, columns_of
from accuracy.questions import RARE_ROWS, TRIES_PER_QUESTION, Questioner
from accuracy.tables import Run, Split

QUESTIONS = 300
# A thin split trains on few rows, so that a given that is rare there is met by enough held-out rows to show its true mean.
THIN_TRAINING_ROWS = 1_000
THIN_HELD_OUT_ROWS = 50_000
THIN_LEAST_MATCHED = 50


@dataclass(frozen=True)
class Average:
    """A question, with the values of the matching rows that are not NULL."""

    column: Column
    given: list[Condition]
    train: Any
    held_out: Any

    def request(self) -> dict[str, str]:
        name = self.column.name.replace('"', '""')
        return {"target": f'avg("{name}")', "given": " AND ".join(condition.sql() for condition in self.given)}

    def error(self, guess: float) -> float:
        """The squared error, as a share of the column's variance, so that columns of any scale count alike."""
        return float((guess - self.held_out.mean()) ** 2 / np.nanvar(self.column.train))

    def by_sql(self) -> float:
        return float(self.train.mean() if len(self.train) else np.nanmean(self.column.train))


def draw(split: Split, sizes: range, least_held_out: int) -> list[Average]:
    """Means of numbers, on givens that few training rows meet."""
    questioner = Questioner(columns_of(split), split.random("averages"))
    numbers = [i for i, column in enumerate(questioner.columns) if not column.categories and np.nanvar(column.train) > 0]
    found: dict[str, Average] = {}
    for _ in range(QUESTIONS * TRIES_PER_QUESTION):
        place = questioner.random.choice(numbers)
        column = questioner.columns[place]
        given = questioner.given_about(place, min(questioner.random.choice(sizes), len(questioner.columns) - 1))
        train = column.train[np.logical_and.reduce([c.holds(c.column.train) for c in given])]
        if len(train) >= RARE_ROWS:
            continue
        held_out = column.held_out[np.logical_and.reduce([c.holds(c.column.held_out) for c in given])]
        average = Average(column, given, train[~np.isnan(train)], held_out[~np.isnan(held_out)])
        if len(average.held_out) >= least_held_out:
            found[str(average.request())] = average
        if len(found) == QUESTIONS:
            return list(found.values())
    raise ValueError(f"{split.name} gave only {len(found)} of {QUESTIONS} questions")


@dataclass(frozen=True)
class Errors:
    """Each method's mean error. `covered` and `refused` are shares of the questions."""

    ours: float
    sql: float
    covered: float
    refused: float


def measure(split: Split, averages: list[Average]) -> Errors:
    """A question that is refused, or has no value, is scored as the column's overall mean, and as not covered."""
    ours, covered, refused = [], [], []
    for average, answer in zip(averages, split.answers([a.request() for a in averages]), strict=True):
        value = answer.get("value")
        if value is not None and len(average.train) and not np.isclose(answer["counted"], average.train.mean()):
            raise RuntimeError(f"{split.name}: the training rows' mean is {average.train.mean()}, but the answer is {answer}")
        ours.append(average.error(np.nanmean(average.column.train) if value is None else value))
        # A mean of equal numbers can differ from them in its last digit.
        truth = np.clip(average.held_out.mean(), average.held_out.min(), average.held_out.max())
        covered.append(answer.get("low") is not None and bool(answer["low"] <= truth <= answer["high"]))
        refused.append(value is None)
    return Errors(mean(ours), mean(a.error(a.by_sql()) for a in averages), mean(covered), mean(refused))


def print_table(title: str, errors: dict[str, Errors], with_coverage: bool) -> None:
    figures = {name: [e.ours, e.sql, e.ours / e.sql, e.refused, e.covered] for name, e in errors.items()}
    figures["Mean"] = [mean(column) for column in zip(*figures.values(), strict=True)]
    formats = {"tablebayes": ".3f", "SQL": ".3f", "Ours / SQL": ".3f", "Refused": ".1%"}
    if with_coverage:
        formats["Coverage"] = ".0%"
    header(title, *formats)
    for name, values in figures.items():
        row([name, *map(format, values, formats.values())])


def report(run: Run) -> None:
    halves, thin = {}, {}
    for split in run.splits:
        halves[split.name] = measure(split, draw(split, range(3, 8), 1))
        if split.held_out.num_rows >= 10 * THIN_TRAINING_ROWS:
            few = Split(split.name, run, (THIN_TRAINING_ROWS, THIN_HELD_OUT_ROWS))
            thin[split.name] = measure(few, draw(few, range(1, 5), THIN_LEAST_MATCHED))
    print_table("Averages, trained on half: squared error", halves, with_coverage=False)
    if thin:
        print_table(f"Averages, trained on {THIN_TRAINING_ROWS:,} rows: squared error", thin, with_coverage=True)
