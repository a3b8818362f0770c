import os
import subprocess

import pytest

import toolbox


def pytest_addoption(parser):
    parser.addoption("--models", help="a folder of networks for the scenario runner")


@pytest.fixture(scope="session")
def run():
    """Runs a program, checks its exit status and returns its output. A variable set to None is removed."""

    def run(*command, env=os.environ, status=0, cwd=None, **variables):
        env = {name: str(value) for name, value in {**env, **variables}.items() if value is not None}
        done = subprocess.run(command, env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == status, done.stdout
        return done.stdout

    return run


@pytest.fixture(scope="session")
def example(run, tmp_path_factory):
    build, source, sdk = tmp_path_factory.mktemp("example"), toolbox.ROOT / "examples", toolbox.vulkan_tools()
    header = ["--vn", "transpose_spv", "-o", "transpose_spv.h"]
    run("glslang", "--target-env", "vulkan1.3", source / "transpose.comp", *header, cwd=build)
    flags = ["-std=c11", "-Wall", "-Werror", "-I.", f"-I{sdk}/include", f"-L{sdk}/lib"]
    run("cc", *flags, source / "transpose.c", "-o", "transpose", "-lvulkan", cwd=build)
    return build / "transpose"
