"""When fewer threads serve than there are CPUs: under a cgroup's quota, and as Python exits."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import fastroc
from fastroc import _threads

V2 = "30 23 0:26 {} /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"
V1 = (
    "35 30 0:31 {0} /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
    "36 30 0:32 {0} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "37 30 0:33 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
)
V1_GROUPS = "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n"


def v1_files(folder, quota):
    return {
        f"cpu,cpuacct/{folder}/cpu.cfs_quota_us": f"{quota}\n",
        f"cpu,cpuacct/{folder}/cpu.cfs_period_us": "100000\n",
    }


HOSTS = {
    "container": ("0::/\n", V2.format("/"), {"cpu.max": "200000 100000\n"}, 2),
    "part of a CPU": ("0::/\n", V2.format("/"), {"cpu.max": "25000 50000\n"}, 1),
    "rounded up": ("0::/\n", V2.format("/"), {"cpu.max": "250000 100000\n"}, 3),
    "unlimited": ("0::/\n", V2.format("/"), {"cpu.max": "max 100000\n"}, None),
    "tighter parent": (
        "0::/pod/job\n",
        V2.format("/"),
        {"pod/cpu.max": "300000 100000\n", "pod/job/cpu.max": "800000 100000\n"},
        3,
    ),
    "sibling": ("0::/job\n", V2.format("/"), {"other/cpu.max": "100000 100000\n"}, None),
    "v1 container": (V1_GROUPS, V1.format("/docker/abc"), v1_files("", 200_000), 2),
    "v1 host": (V1_GROUPS, V1.format("/"), v1_files("docker/abc", 400_000), 4),
    "v1 unlimited": (V1_GROUPS, V1.format("/"), v1_files("docker/abc", -1), None),
    "garbled quota": ("0::/\n", V2.format("/"), {"cpu.max": ""}, None),
    "garbled list": ("nonsense\n", V2.format("/"), {}, None),
}


@pytest.mark.parametrize("host", HOSTS)
def test_the_quota_is_read_from_either_version_of_cgroups(host, tmp_path):
    groups, mounts, limits, expected = HOSTS[host]
    files = {"proc/self/cgroup": groups, "proc/self/mountinfo": mounts}
    for name, text in (files | {f"sys/fs/cgroup/{k}": v for k, v in limits.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _threads.cpu_quota(str(tmp_path)) == expected


def test_a_system_without_cgroups_has_no_quota(tmp_path):
    assert _threads.cpu_quota(str(tmp_path)) is None


def test_the_quota_limits_the_default_but_no_count_given_to_fastroc(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(_threads, "cpu_quota", lambda: 2)
    monkeypatch.delenv("FASTROC_NUM_THREADS", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert _threads.thread_count() == 2
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    assert _threads.thread_count() == 2
    monkeypatch.setenv("FASTROC_NUM_THREADS", "8")
    assert _threads.thread_count() == 8


AT_SHUTDOWN = """
import numpy as np, fastroc
y = np.arange(400_000) % 2
scores = np.random.default_rng(0).random(len(y)) + y
with fastroc.threads(1):
    fastroc.roc_auc_score(y, scores)
class Report:
    def __del__(self, auc=fastroc.roc_auc_score, y=y, scores=scores, show=print):
        show(auc(y, scores), flush=True)
report = Report()
"""


def test_a_first_threaded_call_may_come_as_python_exits():
    done = subprocess.run(
        [sys.executable, "-c", AT_SHUTDOWN],
        cwd=Path(fastroc.__file__).parents[1],
        env=os.environ | {"FASTROC_NUM_THREADS": "3"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.stdout.strip() == "1.0", done.stderr
