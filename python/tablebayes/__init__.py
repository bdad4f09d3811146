"""Learn a Bayesian network from a table, and ask it questions.

model = tablebayes.build(frame, target="churn = 'Yes'")
model.query("churn = 'Yes'", given="tenure < 6").probability
"""

from importlib.metadata import version

from ._errors import Error, GateError, ImpossibleError, InputError, NoAnswerError, TablebayesWarning
from ._model import Model, build, open
from ._results import Answer, Comparison, Distribution, Drift, Groups, Result, Why

__version__ = version("tablebayes")

__all__ = [
    "Answer",
    "Comparison",
    "Distribution",
    "Drift",
    "Error",
    "GateError",
    "Groups",
    "ImpossibleError",
    "InputError",
    "Model",
    "NoAnswerError",
    "Result",
    "TablebayesWarning",
    "Why",
    "build",
    "open",
]
