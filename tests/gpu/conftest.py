import os

import pytest

import strict_cupy
from meshpin import MeshpinError
from meshpin.compute import choose_device


@pytest.fixture
def stand_in():
    with strict_cupy.installed() as card:
        yield card


@pytest.fixture(params=["stand-in", "card"])
def gpu(request):
    """The GPU as the strict stand-in, and as a real card where there is one."""
    if request.param == "stand-in":
        request.getfixturevalue("stand_in")
    try:
        return choose_device("cuda")
    except MeshpinError as error:
        if request.param == "stand-in" or os.environ.get("MESHPIN_NEEDS_GPU"):
            raise
        pytest.skip(str(error))
