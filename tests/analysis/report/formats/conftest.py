import pytest

from support.browser import open_page


@pytest.fixture(scope="module")
def tab():
    with open_page() as opened:
        yield opened
