"""Columns as arrays, and conditions on them, which are counted here without the program under test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from accuracy.tables import Split

BINS = 5
# A column of numbers with at most this many values is asked about by value, and any other by range.
FEW_VALUES = 12


@dataclass(frozen=True)
class Column:
    """Both halves of a column as floats. NULL is NaN, and a category is its place in `categories`."""

    name: str
    train: Any
    held_out: Any
    categories: list[str]
    by_value: bool
    # The training half as the peers see it: each category, or five quantile bins, and a bin for NULL.
    bins: Any

    def literal(self, value: float) -> str:
        if self.categories:
            return "'" + self.categories[int(value)].replace("'", "''") + "'"
        return str(int(value)) if value.is_integer() else f"{value:.17e}"


def columns_of(split: Split) -> list[Column]:
    whole = pd.concat([split.train.to_pandas(), split.held_out.to_pandas()])
    columns = []
    for name, series in whole.items():
        categories = []
        if pd.api.types.is_numeric_dtype(series):
            values = series.to_numpy(float)
        else:
            codes, names = pd.factorize(series, sort=True)
            values = np.where(codes < 0, np.nan, codes)
            categories = list(names)
        train, held_out = np.split(values, [split.train.num_rows])
        distinct = len(np.unique(train))
        by_value = bool(categories) or distinct <= FEW_VALUES
        bins = train if categories or distinct <= BINS else quantile_bins(train)
        columns.append(Column(name, train, held_out, categories, by_value, np.unique(bins, return_inverse=True)[1]))
    return columns


def quantile_bins(values: Any) -> Any:
    """Each bin holds its upper edge, so a column that is mostly zero keeps zero apart from the rest."""
    edges = np.nanquantile(values, np.arange(1, BINS) / BINS)
    return np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))


@dataclass(frozen=True)
class Condition:
    """It is `low <= column < high`, or `column = low` if there is no high, or `column IS NULL` if low is NaN."""

    column: Column
    low: float
    high: float | None = None

    def holds(self, values: Any) -> Any:
        if np.isnan(self.low):
            return np.isnan(values)
        if self.high is None:
            return values == self.low
        return (values >= self.low) & (values < self.high)

    def sql(self) -> str:
        name = '"' + self.column.name.replace('"', '""') + '"'
        if np.isnan(self.low):
            return f"{name} IS NULL"
        if self.high is None:
            return f"{name} = {self.column.literal(self.low)}"
        bounds = [(">=", self.low), ("<", self.high)]
        parts = [f"{name} {sign} {self.column.literal(bound)}" for sign, bound in bounds if np.isfinite(bound)]
        return " AND ".join(parts)


def mutual_information(a: Column, b: Column) -> float:
    """In nats, between the two columns' bins."""
    width = b.bins.max() + 1
    counts = np.bincount(a.bins * width + b.bins, minlength=(a.bins.max() + 1) * width)
    joint = counts.reshape(-1, width) / len(a.bins)
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    seen = joint > 0
    return float(np.sum(joint[seen] * np.log(joint[seen] / independent[seen])))
