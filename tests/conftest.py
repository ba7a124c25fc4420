import pytest

from support import ENGINES


@pytest.fixture(params=ENGINES)
def engine(request):
    """Runs a test once under each engine; pass it to run_cli."""
    return request.param
