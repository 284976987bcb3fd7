import pytest

from meshpin.compute import CPU
from meshpin.detect.interface import finish
from meshpin.features.weights import NoWeights, load_dino


@pytest.fixture(scope="session")
def dino():
    """The real patch network. A test that asks for it also lets its engines use it."""
    try:
        return finish(load_dino(CPU, None))
    except NoWeights as error:
        pytest.skip(str(error))


@pytest.fixture(autouse=True)
def offline(request, monkeypatch):
    """Other tests run as on a machine that cannot fetch the network, which is also quicker."""

    def refuse(device, folder):
        if folder:
            return (yield from load_dino(device, folder))
        raise NoWeights("the patch network could not be fetched")

    if "dino" not in request.fixturenames:
        monkeypatch.setattr("meshpin.pipeline.toolkit.load_dino", refuse)
