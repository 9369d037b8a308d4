import pytest
from report.pages import plant

import cofault


@pytest.fixture(scope="session")
def model():
    return cofault.fit(plant(2000, seed=100))
