"""What questions return: the program's JSON, with its fields as attributes, that can draw itself or become a frame."""

import copy
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from ._display import Card, Table, cell, number, percent

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Record: TypeAlias = dict[str, Any]


class Result:
    """Has each field of the JSON as an attribute. One that the class declares, and this result lacks, is None."""

    run_id: str

    def __init__(self, fields: Record, title: str) -> None:
        self._fields = fields
        self._title = title

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            if name in self._fields:
                return self._fields[name]
            if any(name in getattr(kind, "__annotations__", ()) for kind in type(self).__mro__):
                return None
        raise AttributeError(f"{type(self).__name__} has no field {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def to_dict(self) -> Record:
        """Returns the JSON that the program prints."""
        return copy.deepcopy(self._fields)

    def to_pandas(self) -> "pandas.DataFrame":
        return self.to_arrow().to_pandas()

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())

    def to_arrow(self) -> "pyarrow.Table":
        """Returns a row for each group, value, driver or variable, or else one row."""
        import pyarrow

        records = self._records()
        names = dict.fromkeys(name for record in records for name in record) or self._columns_if_empty()
        return pyarrow.table({name: [record.get(name) for record in records] for name in names})

    def _records(self) -> list[Record]:
        return [_scalars(self._fields)]

    def _columns_if_empty(self) -> list[str]:
        return []

    def _card(self) -> Card:
        raise NotImplementedError

    def _whole_card(self) -> Card:
        card = self._card()
        if self._fields.get("reading"):
            card.notes.insert(0, self._fields["answer"])
        if self._fields.get("weighted"):
            card.notes.append("The counts of rows are sums of the survey's weights.")
        card.notes += [f"warning ({w['code']}): {w['message']}" for w in self._fields.get("warnings") or ()]
        return card

    def __repr__(self) -> str:
        return self._whole_card().text()

    def _repr_html_(self) -> str:
        return self._whole_card().html()


class _Answered(Result):
    target: str
    given: str
    matched: int | None
    weighted: bool | None
    kept_rows: int
    total_rows: int
    warnings: list[dict[str, str]]
    # These are set in an answer to English.
    reading: str | None
    answer: str | None
    passed_over: list[str] | None

    def _heading(self) -> str:
        if self.matched is None:
            return self._title
        rows = f"matching rows that weigh {self.matched:,}" if self.weighted else f"{self.matched:,} matching rows"
        return f"{self._title}, from {rows}"


class Answer(_Answered):
    """The `probability` of a condition, or the `value` of an aggregate, with its 90% interval."""

    probability: float | None
    value: float | None
    low: float | None
    high: float | None
    network: float | None
    hits: int | None
    counted: float | None
    target_nulls: int | None

    def _card(self) -> Card:
        value, interval, rows = _estimate(self._fields)
        facts = [("90% interval", interval), ("rows", rows), ("network", _unit(self._fields)(self.network))]
        facts = [(name, text) for name, text in facts if text and not (name == "network" and "text" in self._fields)]
        header, row = [name for name, _ in facts], [text for _, text in facts]
        return Card(f"{self._title} = {value}", [Table(header, [row] if row else [])])


class Distribution(Answer):
    """The probability of each of a column's values."""

    distribution: list[Record]

    def _records(self) -> list[Record]:
        return self.distribution

    def _card(self) -> Card:
        return Card(self._heading(), [_estimates([self.target], [([entry["state"]], entry) for entry in self.distribution])])


class Groups(_Answered):
    """An answer for each group of rows. `group_count` is their number before any limit."""

    by: list[str]
    groups: list[Record]
    group_count: int

    def _columns_if_empty(self) -> list[str]:
        return [*self.by, "value", "low", "high", "network", "counted", "matched"]

    def _entries(self) -> list[tuple[Record, Record]]:
        """Pairs each group's keys with its estimate, or with each estimate of its distribution."""
        entries = []
        for group in self.groups:
            keys = {name: group["by"][name] for name in self.by}
            entries += [(keys, {**entry, "matched": group["matched"]}) for entry in group.get("distribution") or [group]]
        return entries

    def _records(self) -> list[Record]:
        records = []
        for keys, estimate in self._entries():
            record = dict(keys)
            for name, value in _scalars(estimate).items():
                while name in record:  # a column of the table may be called value or state too
                    name += "_"
                record[name] = value
            records.append(record)
        return records

    def _card(self) -> Card:
        has_states = any(group.get("distribution") for group in self.groups)
        rows = []
        for keys, estimate in self._entries():
            labels = [cell(value) for value in keys.values()]
            rows.append(([*labels, estimate.get("state", "")] if has_states else labels, estimate))
        card = Card(self._heading(), [_estimates([*self.by, self.target] if has_states else self.by, rows)])
        if self.group_count > len(self.groups):
            card.notes.append(f"These are {len(self.groups):,} of {self.group_count:,} groups.")
        return card


class Comparison(_Answered):
    """An answer on each of two sides, with their `difference` and `ratio`."""

    versus: str
    groups: list[Record]
    difference: Record
    ratio: Record

    def _sides(self) -> list[tuple[str, Record]]:
        sides = [(group.get("given") or "all rows", group) for group in self.groups]
        return [*sides, ("difference", self.difference), ("ratio", self.ratio)]

    def _records(self) -> list[Record]:
        return [{"side": side, **_scalars(estimate)} for side, estimate in self._sides()]

    def _card(self) -> Card:
        table = _estimates([""], [([side], estimate) for side, estimate in self._sides()])
        table.bars = [*table.bars[:2], None, None]
        return Card(self._title, [table])


class Why(_Answered):
    """The `drivers` of an outcome, strongest first, and the `segments` of rows in which it is highest."""

    outcome: str
    measure: str
    overall: float
    drivers: list[Record]
    segments: list[Record]

    def _columns_if_empty(self) -> list[str]:
        return ["column", "importance", "alone", "highest_value", "highest_rate", "lowest_value", "lowest_rate"]

    def _records(self) -> list[Record]:
        records = []
        for driver in self.drivers:
            ends = {f"{end}_{name}": value for end in ("highest", "lowest") for name, value in driver[end].items()}
            records.append({**_scalars(driver), **ends})
        return records

    def _card(self) -> Card:
        unit = percent if self.measure == "rate" else number
        drivers = []
        for driver in self.drivers:
            ends = [f"{driver[end]['value']}: {unit(driver[end]['rate'])}" for end in ("highest", "lowest")]
            remarks = [f"{name.replace('_', ' ')} {driver[name]}" for name in ("echoes", "only_with") if name in driver]
            drivers.append([driver["column"], *ends, f"{driver['importance']:.1%}", ", ".join(remarks)])
        segments = [[s["condition"], unit(s["rate"]), number(s["rows"]), percent(s["share"])] for s in self.segments]
        tables = [
            Table(["driver", "highest", "lowest", "importance", ""], drivers, [d["importance"] for d in self.drivers]),
            Table(["segment", "rate", "rows", "of all"], segments, [s["rate"] for s in self.segments]),
        ]
        notes = [] if self.drivers else ["No column goes with this outcome."]
        return Card(f"{self._heading()}: {unit(self.overall)} overall", tables, notes)


class Drift(Result):
    """How a table differs from a model. `drifted` names the variables that moved, the likeliest cause first."""

    passed: bool
    rows: int
    threshold: float
    drifted: list[str]
    variables: list[Record]
    failed_checks: list[Record]
    schema_changes: list[Record]
    new_columns: list[str]

    def _records(self) -> list[Record]:
        return self.variables

    def _card(self) -> Card:
        rows = []
        for v in self.variables:
            findings = ["distribution shifted"] if v["shifted"] else []
            for name in ("changed_with", "new_values"):
                if v.get(name):
                    findings.append(f"{name.replace('_', ' ')}: {', '.join(v[name])}")
            rows.append([v["name"], f"{v['shift']:.3f}", f"{v['change']:.3f}", "; ".join(findings)])
        notes = [f"Failed: {check['message']}." for check in self.failed_checks or ()]
        for change in self.schema_changes or ():
            detail = f" ({change['detail']})" if "detail" in change else ""
            now = change.get("now", "missing")
            notes.append(f"Schema: column {change['column']} was {change['was']} and is now {now}{detail}.")
        notes += [f"Schema: column {name} is new." for name in self.new_columns or ()]
        verdict = "passed" if self.passed else "failed"
        table = Table(["variable", "shift", "change", "finding"], rows)
        return Card(f"{self._title} {verdict} on {self.rows:,} rows", [table], notes)


def answered(fields: Record, request: Mapping[str, Any]) -> Any:
    """Gives an answer the class that goes with its fields."""
    kinds = {"drivers": Why, "difference": Comparison, "groups": Groups, "distribution": Distribution}
    kind = next((kind for name, kind in kinds.items() if name in fields), Answer)
    return kind(fields, fields.get("reading") or _title(fields, request))


def _title(fields: Record, request: Mapping[str, Any]) -> str:
    title = str(request["target"])
    if "drivers" in fields:
        title = "What drives " + title
    for name in ("do", "adjust", "given", "by", "versus"):
        value = request.get(name)
        if value:
            title += f" {name} {value if isinstance(value, str) else ', '.join(value)}"
    return f"P({title})" if "probability" in fields else title


def _scalars(record: Record) -> Record:
    return {name: value for name, value in record.items() if not isinstance(value, list | dict) and name != "by"}


def _unit(estimate: Record) -> Callable[[float | None], str]:
    return percent if "probability" in estimate else number


def _best(estimate: Record) -> float | None:
    best: float | None = estimate.get("probability", estimate.get("value"))
    return best


def _estimate(estimate: Record) -> list[str]:
    """Writes an estimate's value, its interval and its rows."""
    unit = _unit(estimate)
    low, high = estimate.get("low"), estimate.get("high")
    has_interval = low is not None and high is not None and low != high and "text" not in estimate
    counts = [f"{estimate[name]:,}" for name in ("hits", "matched") if estimate.get(name) is not None]
    return [
        estimate.get("text") or unit(_best(estimate)) or "NULL",
        f"{unit(low)} to {unit(high)}" if has_interval else "",
        " of ".join(counts),
    ]


def _estimates(header: list[str], entries: list[tuple[list[str], Record]]) -> Table:
    return Table(
        [*header, "value", "90% interval", "rows"],
        [[*labels, *_estimate(estimate)] for labels, estimate in entries],
        [_best(estimate) for _, estimate in entries],
    )
