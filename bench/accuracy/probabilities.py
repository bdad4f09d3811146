"""The section on probabilities: our answers beside counting's and pyAgrum's, and how often an interval holds."""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import NormalDist, mean
from typing import Any

from common import header, row

from accuracy.agrum import Agrum
from accuracy.columns import columns_of
from accuracy.questions import Question, Questioner
from accuracy.tables import Run, Split

QUESTIONS_OF_EACH_KIND = 500
Z_90 = NormalDist().inv_cdf(0.95)


def absolute_error(guess: float, truth: float) -> float:
    return abs(guess - truth)


def brier_score(guess: float, truth: float) -> float:
    """The mean squared error over rows, of which the share `truth` meet the target."""
    return truth * (1 - guess) ** 2 + (1 - truth) * guess**2


@dataclass(frozen=True)
class Errors:
    """Each method's mean error on one kind of question. `covered` and `refused` are shares of the questions."""

    ours: float
    network: float
    counting: float
    pyagrum: float
    covered: float
    refused: float


def ask(split: Split, questions: list[Question]) -> list[dict[str, Any]]:
    """Our answers, which must count the rows as this benchmark does."""
    answers = split.answers([{"target": q.target.sql(), "given": q.given_sql} for q in questions])
    for question, answer in zip(questions, answers, strict=True):
        keeps_every_row = answer.get("kept_rows") == split.train.num_rows
        if keeps_every_row and (answer["matched"], answer["hits"]) != (question.train.matched, question.train.hits):
            raise RuntimeError(f"{split.name}: the training half has {question.train}, but the answer is {answer}")
    return answers


def by_counting(question: Question) -> float:
    return question.train.hits / question.train.matched if question.train.matched else question.base_rate


def covers(answer: dict[str, Any], question: Question) -> bool:
    """Whether the interval holds the held-out frequency.

    That frequency is itself a sample, so its 90% margin is added to each arm of the interval in quadrature, with half
    a row more since counts are whole.
    """
    estimate = answer["probability"]
    rows = question.held_out.matched
    margin = Z_90 * sqrt(estimate * (1 - estimate) / rows)
    end = answer["high"] if question.truth > estimate else answer["low"]
    return bool(abs(question.truth - estimate) <= hypot(end - estimate, margin) + 0.5 / rows)


def measure(split: Split, questions: list[Question], peer: Agrum, loss: Callable[[float, float], float]) -> Errors:
    """A refused question is scored as the target's base rate."""
    asked = list(zip(questions, ask(split, questions), strict=True))
    answered = [(q, answer) for q, answer in asked if "error" not in answer]
    return Errors(
        ours=mean(loss(answer.get("probability", q.base_rate), q.truth) for q, answer in asked),
        network=mean(loss(answer.get("network", q.base_rate), q.truth) for q, answer in asked),
        counting=mean(loss(by_counting(q), q.truth) for q in questions),
        pyagrum=mean(loss(peer.probability(q), q.truth) for q in questions),
        covered=mean(covers(answer, q) for q, answer in answered),
        refused=1 - len(answered) / len(asked),
    )


# A figure is a column of a printed table: its heading, its format, and how it comes from the errors.
Figure = tuple[str, str, Callable[[Errors], float]]

COMMON: list[Figure] = [
    ("tablebayes", ".4f", lambda e: e.ours),
    ("Counting", ".4f", lambda e: e.counting),
    ("Our network alone", ".4f", lambda e: e.network),
    ("pyAgrum", ".4f", lambda e: e.pyagrum),
    ("Ours / counting", ".3f", lambda e: e.ours / e.counting),
    ("Network / pyAgrum", ".3f", lambda e: e.network / e.pyagrum),
    ("Coverage", ".0%", lambda e: e.covered),
    ("Refused", ".1%", lambda e: e.refused),
]
RARE: list[Figure] = [
    ("tablebayes", ".4f", lambda e: e.ours),
    ("Counting", ".4f", lambda e: e.counting),
    ("pyAgrum", ".4f", lambda e: e.pyagrum),
    ("Ours / counting", ".3f", lambda e: e.ours / e.counting),
    ("Ours / pyAgrum", ".3f", lambda e: e.ours / e.pyagrum),
    ("Refused", ".1%", lambda e: e.refused),
]


def print_table(title: str, figures: list[Figure], errors: dict[str, Errors]) -> None:
    header(title, *(heading for heading, _, _ in figures))
    for table, of_table in errors.items():
        row([table, *(format(value(of_table), spec) for _, spec, value in figures)])
    row(["Mean", *(format(mean(map(value, errors.values())), spec) for _, spec, value in figures)])


def report(run: Run) -> None:
    common, rare = {}, {}
    for split in run.splits:
        columns = columns_of(split)
        questioner = Questioner(columns, split.random("probabilities"))
        peer = Agrum(columns)
        common[split.name] = measure(split, questioner.common(QUESTIONS_OF_EACH_KIND), peer, absolute_error)
        rare[split.name] = measure(split, questioner.rare(QUESTIONS_OF_EACH_KIND), peer, brier_score)
    print_table("Common: mean absolute error", COMMON, common)
    print_table("Rare: Brier score", RARE, rare)
