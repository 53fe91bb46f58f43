from collections.abc import Iterator

import pytest

import polyslab
from support import COUNTRIES


@pytest.fixture
def countries() -> Iterator[polyslab.Classifier]:
    with polyslab.Classifier(COUNTRIES, id=True, keep=["name"]) as classifier:
        yield classifier
