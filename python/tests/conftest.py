from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pytest
import tablebayes


@pytest.fixture(scope="session")
def root() -> Path:
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def customers_csv(root: Path) -> Path:
    return root / "fixtures/churn/customers.csv"


@pytest.fixture(scope="session")
def customers(customers_csv: Path) -> pd.DataFrame:
    return pd.read_csv(customers_csv)


@pytest.fixture(scope="session")
def model(customers: pd.DataFrame, tmp_path_factory: pytest.TempPathFactory) -> Iterator[tablebayes.Model]:
    with tablebayes.build(customers, target="churn = 'Yes'", out=tmp_path_factory.mktemp("models") / "churn.bn") as built:
        yield built
