"""pyAgrum as it is commonly used: five quantile bins, hill climbing with BIC, and exact inference."""

from typing import Any

import numpy as np
import pandas as pd
import pyagrum as gum

from accuracy.columns import Column, Condition
from accuracy.questions import Question


class Agrum:
    def __init__(self, columns: list[Column]) -> None:
        gum.setNumberOfThreads(1)
        # Labels that are not numbers keep the learner from taking a column as a range.
        learner = gum.BNLearner(pd.DataFrame({c.name: "s" + pd.Series(c.bins).astype(str) for c in columns}))
        learner.useGreedyHillClimbing()
        learner.useScoreBIC()
        graph = learner.learnDAG()
        learner.useSmoothingPrior(1)
        self.network = learner.learnParameters(graph)
        self.engine = gum.LazyPropagation(self.network)

    def shares(self, condition: Condition) -> Any:
        """The share of each bin's training rows that meets the condition, in the order of the network's states."""
        column = condition.column
        rows = np.bincount(column.bins)
        meeting = np.bincount(column.bins[condition.holds(column.train)], minlength=len(rows))
        order = [int(label.removeprefix("s")) for label in self.network.variable(column.name).labels()]
        return (meeting / rows)[order]

    def probability(self, question: Question) -> float:
        """Each condition is soft evidence on its bins. One that no training row meets is left out."""
        evidence = {condition.column.name: self.shares(condition) for condition in question.given}
        self.engine.setEvidence({name: shares.tolist() for name, shares in evidence.items() if shares.any()})
        name = question.target.column.name
        self.engine.setTargets({name})
        return float(self.engine.posterior(name).toarray() @ self.shares(question.target))
