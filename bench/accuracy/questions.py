"""Random questions on a table, with their counts in both halves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from accuracy.columns import Column, Condition, mutual_information

# A common given is met by this many held-out rows, or by an eighth of them in a small table.
COMMON_ROWS = 100
# A rare given is met by fewer training rows than this.
RARE_ROWS = 10
# A target's share of the training half lies between this and one minus this.
LEAST_BASE_RATE = 0.02
# This is added to each column's mutual information with the target, so that unrelated columns are drawn too.
LEAST_RELATEDNESS = 0.02
TRIES_PER_QUESTION = 200


@dataclass(frozen=True)
class Counts:
    matched: int
    hits: int


@dataclass(frozen=True)
class Question:
    target: Condition
    given: list[Condition]
    base_rate: float
    train: Counts
    held_out: Counts

    @property
    def truth(self) -> float:
        return self.held_out.hits / self.held_out.matched

    @property
    def given_sql(self) -> str:
        return " AND ".join(condition.sql() for condition in self.given)


class Questioner:
    """Draws each given around one held-out row, and its target apart from that row."""

    def __init__(self, columns: list[Column], random: Any) -> None:
        self.columns = columns
        self.random = random
        self.relatedness = np.array([[mutual_information(a, b) for b in columns] for a in columns]) + LEAST_RELATEDNESS
        np.fill_diagonal(self.relatedness, 0)

    def common(self, count: int) -> list[Question]:
        """Questions of one to three conditions that many held-out rows meet."""
        least = min(COMMON_ROWS, len(self.columns[0].held_out) // 8)
        return self.collect(count, range(1, 4), lambda question: question.held_out.matched >= least)

    def rare(self, count: int) -> list[Question]:
        """Questions of three to seven conditions that few training rows meet, or none."""
        return self.collect(count, range(3, 8), lambda question: question.train.matched < RARE_ROWS)

    def collect(self, count: int, sizes: range, wanted: Callable[[Question], bool]) -> list[Question]:
        found = {}
        for _ in range(count * TRIES_PER_QUESTION):
            question = self.draw(min(self.random.choice(sizes), len(self.columns) - 1))
            if LEAST_BASE_RATE <= question.base_rate <= 1 - LEAST_BASE_RATE and wanted(question):
                found[question.target.sql(), question.given_sql] = question
            if len(found) == count:
                return list(found.values())
        raise ValueError(f"the table gave only {len(found)} of {count} questions")

    def draw(self, size: int) -> Question:
        place = self.random.integers(len(self.columns))
        column = self.columns[place]
        target = self.condition_around(column, self.random.choice(column.train))
        given = self.given_about(place, size)
        in_train = target.holds(column.train)
        train = count_rows(in_train, [c.holds(c.column.train) for c in given])
        held_out = count_rows(target.holds(column.held_out), [c.holds(c.column.held_out) for c in given])
        return Question(target, given, np.count_nonzero(in_train) / len(in_train), train, held_out)

    def given_about(self, place: int, size: int) -> list[Condition]:
        """Conditions that one held-out row meets, mostly on columns that are related to the one at that place."""
        weights = self.relatedness[place] / self.relatedness[place].sum()
        others = [self.columns[i] for i in sorted(self.random.choice(len(weights), size, replace=False, p=weights))]
        row = self.random.integers(len(self.columns[place].held_out))
        return [self.condition_around(other, other.held_out[row]) for other in others]

    def condition_around(self, column: Column, value: float) -> Condition:
        """A condition that the value meets. A range lies between cuts at one to five random training values."""
        if column.by_value or np.isnan(value):
            return Condition(column, value)
        cuts = self.random.choice(column.train, self.random.integers(1, 6))
        low = cuts[cuts <= value].max(initial=-np.inf)
        high = cuts[cuts > value].min(initial=np.inf)
        if np.isinf(low) and np.isinf(high):  # every cut was NULL
            low = value
        return Condition(column, low, high)


def count_rows(target: Any, given: list[Any]) -> Counts:
    matched = np.logical_and.reduce(given)
    return Counts(int(np.count_nonzero(matched)), int(np.count_nonzero(matched & target)))
