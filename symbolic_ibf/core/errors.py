"""The errors that a user sees."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message reads "file: place: cause"."""

    def __init__(self, cause: str, *places: str) -> None:
        super().__init__(cause, *places)
        self.cause = cause
        self.places = places

    def __str__(self) -> str:
        return ": ".join([*self.places, self.cause])


class NumericalError(ArithmeticError):
    """A value could not be computed to the accuracy asked for. It says nothing about divergence."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a file or a key in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        if error.places[:1] == (place,):
            raise
        raise InputError(error.cause, place, *error.places) from None
