from pathlib import Path


def pytest_addoption(parser):
    parser.addoption("--models", help="a folder of networks, with expected outputs")


def pytest_generate_tests(metafunc):
    if "network" in metafunc.fixturenames:
        folder = metafunc.config.getoption("models")
        networks = sorted(path.parent for path in Path(folder).glob("*/model.vgf")) if folder else []
        metafunc.parametrize("network", networks, ids=lambda network: network.name)
