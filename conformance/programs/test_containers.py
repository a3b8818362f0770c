"""The device in a chroot and in a control group."""

import os
import re
from pathlib import Path

import pytest


@pytest.fixture
def heap_size(run, tmp_path):
    """Runs vulkaninfo where /proc and /sys hold only the given files."""

    def heap_size(files):
        library = tmp_path / "other_root.so"
        run("cc", "-shared", "-fPIC", Path(__file__).with_name("other_root.c"), "-o", library)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        report = run("vulkaninfo", cwd=tmp_path, LD_PRELOAD=library, OTHER_ROOT=tmp_path)
        assert "softtensor: " not in report
        return int(re.search(r"memoryHeaps\[0\]:\s+size\s+= (\d+)", report)[1])

    return heap_size


def test_without_proc_the_heap_is_the_machines_memory(heap_size):
    assert heap_size({}) == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def test_the_heap_is_within_the_limit_of_a_nested_control_group(heap_size):
    files = {
        "proc/meminfo": Path("/proc/meminfo").read_text(),
        "proc/self/cgroup": "0::/jobs/7\n",
        "proc/self/mountinfo": "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n",
        "sys/fs/cgroup/jobs/memory.max": f"{300 << 20}\n",
        "sys/fs/cgroup/jobs/7/memory.max": "max\n",
    }
    assert heap_size(files) == 300 << 20
