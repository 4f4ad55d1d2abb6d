"""Errors that a user can act on."""


class RowsightError(Exception):
    """Bad input or set-up. The message names the file and the cause, and needs no traceback."""


class MissingExtraError(RowsightError):
    """An optional part of Rowsight is needed and not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f"this needs the '{extra}' extra: in a Rowsight checkout, run pip install '.[{extra}]'"
        )


def described(error: Exception) -> str:
    """For an operator: any other kind of error is a fault in Rowsight, so its type is named too."""
    return str(error) if isinstance(error, RowsightError) else repr(error)
