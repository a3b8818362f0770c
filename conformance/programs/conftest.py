import os
import re
import subprocess
import sys

import pytest

import toolbox

sys.path.append(str(toolbox.pillow()))

LOADERS = {"current": toolbox.vulkan_tools, "1.3.239": toolbox.old_loader}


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


@pytest.fixture(params=LOADERS)
def loader_environment(request):
    """The driver under a current loader, and under Debian 12's."""
    env = toolbox.driver_environment(toolbox.MANIFEST, LOADERS[request.param]())
    del env["VK_DRIVER_FILES"]
    return env


@pytest.fixture(scope="session")
def compile_c(run):
    def compile_c(source, build):
        sdk = toolbox.vulkan_tools()
        flags = ["-std=c11", "-Wall", "-Werror", "-I.", f"-I{sdk}/include", f"-L{sdk}/lib"]
        run("cc", *flags, source, "-o", source.stem, "-lvulkan", cwd=build)
        return build / source.stem

    return compile_c


@pytest.fixture(scope="session")
def build_example(run, compile_c):
    def build_example(build, shader):
        header = ["--vn", "transpose_spv", "-o", "transpose_spv.h"]
        run("glslang", "--target-env", "vulkan1.3", shader, *header, cwd=build)
        return compile_c(toolbox.ROOT / "examples/transpose.c", build)

    return build_example


@pytest.fixture(scope="session")
def example(build_example, tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("example"), toolbox.ROOT / "examples/transpose.comp")


@pytest.fixture(scope="session")
def ci_line():
    """The settings that the docs recommend for CI."""
    block = (toolbox.ROOT / "docs/debugging.md").read_text().split("For CI:")[1].split("./my_test")[0]
    settings = dict(re.findall(r"(SOFTTENSOR_\w+)=(\w+)", block))
    assert settings["SOFTTENSOR_ON_FINDING"] == "exit"
    return settings
