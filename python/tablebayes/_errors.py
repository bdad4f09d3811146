"""The package's exceptions, one for each of the program's exit codes."""


class Error(Exception):
    """Any failure of tablebayes."""

    exit_code = 1


class InputError(Error, ValueError):
    """A table, an option or a question is malformed."""

    exit_code = 2


class GateError(Error):
    """A check of quality did not pass, so nothing was published or scored."""

    exit_code = 3


class NoAnswerError(Error):
    """The question is well formed, and the model cannot answer it."""

    exit_code = 4


class ImpossibleError(NoAnswerError):
    """The question's given cannot happen."""


class TablebayesWarning(UserWarning):
    """Something doubtful that did not stop the work."""


BY_EXIT_CODE: dict[int, type[Error]] = {error.exit_code: error for error in (InputError, GateError, NoAnswerError)}
BY_KIND: dict[str, type[Error]] = {"input": InputError, "no_answer": NoAnswerError, "impossible": ImpossibleError}
