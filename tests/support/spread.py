"""A law that is tried on hundreds of inputs keeps a spread of them in the quick tests."""

import pytest


def spread(values, one_in):
    """Parameters for a test, of which all but one in so many are marked as slow."""
    parameters = []
    for number, value in enumerate(values):
        arguments = value if isinstance(value, tuple) else (value,)
        marks = pytest.mark.slow if number % one_in else ()
        parameters.append(pytest.param(*arguments, marks=marks))
    return parameters
