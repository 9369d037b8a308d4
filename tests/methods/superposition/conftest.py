import pytest
from methods.superposition.plant import history

import cofault


@pytest.fixture(scope="session")
def model():
    return cofault.fit(history())
