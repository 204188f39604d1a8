"""The kernel store under races, damage and awkward installations, with real processes."""

import os
import pty
import shutil
import subprocess
import sys
import zipapp
from pathlib import Path

import pytest

import fastroc
from fastroc._kernels import jit, machine_code, store

PACKAGE = Path(fastroc.__file__).parent
# Prints whether the AUC is right, and then how many kernels it compiled.
PRELUDE = """
import logging, os, sys, numpy as np, fastroc
messages, handler = [], logging.Handler()
handler.emit = lambda record: messages.append(record.getMessage())
logging.getLogger("fastroc").addHandler(handler), logging.getLogger("fastroc").setLevel("INFO")
rng = np.random.default_rng(0)
y = rng.random(300) < 0.4
p = rng.normal(size=300) + y
columns = {"plain": p, "strided": np.c_[-p, p][:, 1], "float32": p.astype("f4")}
def check(name="plain"):
    s = columns[name]
    right = fastroc.roc_auc_score(y, s) == (s[y][:, None] > s[~y]).mean()
    print(right, sum(text.startswith("Compiling") for text in messages), flush=True)
"""
COMPILED, LOADED = "True 1", "True 0"


class Installation:
    """A copy of the package with no kernels, and a user with an empty home."""

    def __init__(self, root):
        self.root, self.site, self.home = root, root / "site", root / "home"
        self.kernels = self.site / "fastroc" / "_kernels"
        ignored = shutil.ignore_patterns("compiled", "__pycache__")
        shutil.copytree(PACKAGE, self.site / "fastroc", ignore=ignored)

    def environment(self, **variables):
        own = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA_")}
        folders = {"PYTHONPATH": self.site, "XDG_CACHE_HOME": self.home}
        return own | {name: str(value) for name, value in (folders | variables).items()}

    def start(self, code="check()", before="", prefix=(), **variables):
        command = [*prefix, sys.executable, "-c", before + PRELUDE + code]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.root, env=self.environment(**variables), **pipes)

    def run(self, *arguments, **variables):
        return finish(self.start(*arguments, **variables))

    def files(self):
        return sorted(self.root.rglob("*.kernel"))


def finish(process):
    try:
        output, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert (process.returncode, errors) == (0, "")
    return output.strip()


@pytest.fixture
def installed(tmp_path):
    return Installation(tmp_path)


def test_numbas_private_parts_are_where_we_expect_them(installed):
    """If this fails, users compile in every process. Mend `_kernels/numba_internals.py`."""
    assert jit.can_store()
    assert [installed.run(), installed.run()] == [COMPILED, LOADED]
    assert [path.parent for path in installed.files()] == [installed.kernels / "compiled"]


@pytest.mark.parametrize(
    "move",
    [
        "del numba._dynfunc.make_function",  # Noticed at import.
        "numba.core.compiler_machinery.register_pass = lambda: None",  # Likewise.
        "numba._dynfunc.Environment = None",  # Noticed at the first call.
    ],
)
def test_users_get_their_answer_when_those_parts_move(installed, move):
    # Numba itself keeps the real modules.
    before = "import types, numba\n" + "\n".join(
        f"numba.{module} = types.SimpleNamespace(**vars(numba.{module}))"
        for module in ("_dynfunc", "core.compiler_machinery")
    )
    assert installed.run(before=f"{before}\n{move}\n").startswith("True")


def test_workers_that_start_together(installed):
    # Each waits for all the others between writing its file and giving it its name.
    meet = """
import pathlib, time
rename = pathlib.Path.replace
def replace(draft, name):
    pathlib.Path(f"{os.getpid()}.ready").touch()
    while len(list(pathlib.Path().glob("*.ready"))) < 4:
        time.sleep(0.01)
    return rename(draft, name)
pathlib.Path.replace = replace
"""
    names = ["plain", "strided", "float32", "float32"]
    workers = [installed.start(f"{meet}check({name!r})") for name in names]
    assert list(map(finish, workers)) == [COMPILED] * 4
    assert installed.run("for name in columns: check(name)").splitlines() == [LOADED] * 3
    assert len(list((installed.kernels / "compiled").iterdir())) == 2


def test_a_damaged_file_is_compiled_again_and_replaced(installed):
    installed.run("check(), check('float32')")
    first, second = installed.files()
    whole = first.read_bytes()
    middle = len(whole) // 2
    zeroed = whole[:middle] + bytes(200) + whole[middle + 200 :]
    for damaged in (b"", whole[:middle], zeroed, second.read_bytes()):
        first.write_bytes(damaged)
        assert installed.run("check(), check('float32')").endswith(COMPILED)
    assert installed.run("check(), check('float32')").endswith(LOADED)


def test_a_full_disk(installed):
    limit = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""
    assert installed.run(f"{limit}check()") == COMPILED
    assert not installed.files()
    assert not list(installed.root.rglob("*.draft"))


def test_a_read_only_store_is_read_and_the_next_place_is_written(installed):
    installed.run()
    folders = [installed.kernels, installed.kernels / "compiled"]
    for folder in folders:
        folder.chmod(0o555)
    powers = "-dac_override,-dac_read_search"  # Without them, root obeys file modes too.
    prefix = ["setpriv", f"--bounding-set={powers}", f"--inh-caps={powers}"] * (os.geteuid() == 0)
    try:
        assert installed.run("check(), check('float32')", prefix=prefix) == f"{LOADED}\n{COMPILED}"
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert [path.parent.name for path in installed.files()] == ["fastroc", "compiled"]
    assert all(path.stat().st_mode & 0o004 for path in installed.files())  # Others may read them.


def test_the_chosen_folder_is_written_and_every_place_is_read(installed):
    chosen = installed.root / "chosen"
    installed.run()
    both = "check(), check('float32')"
    assert installed.run(both, NUMBA_CACHE_DIR=chosen) == f"{LOADED}\n{COMPILED}"
    assert installed.run(both, NUMBA_CACHE_DIR=chosen) == f"{LOADED}\n{LOADED}"
    assert len(list(chosen.rglob("*.kernel"))) == 1


def test_a_zip_with_no_writable_folder_and_then_an_upgrade(installed):
    installed.run()
    installed.home.touch()  # A file in the way stops even root from making a folder.
    archive = installed.root / "fastroc.zip"

    def run(code):
        zipapp.create_archive(installed.site, archive, main="unused:main")
        return installed.run(code, PYTHONPATH=archive)

    assert run("check(), check('float32')") == f"{LOADED}\n{COMPILED}"
    callee = installed.kernels / "keys.py"  # The kernel that it changes lies in another file.
    callee.write_text(callee.read_text().replace("narrow(-bits) if", "narrow(0) if"))
    assert run("check()") == "False 1"


@pytest.mark.parametrize("step", ["emit", "link"])  # Compiling, and loading.
def test_a_fork_during_another_threads_first_call(installed, step):
    code = f"""
import signal, threading, time, warnings
from fastroc._kernels import machine_code
warnings.simplefilter("ignore", DeprecationWarning)
inside, real = threading.Event(), machine_code.{step}
machine_code.{step} = lambda *given: (inside.set(), time.sleep(0.2), real(*given))[2]
thread = threading.Thread(target=fastroc.roc_auc_score, args=(y, p))
thread.start(), inside.wait()
if not os.fork():
    signal.alarm(60), check("float32"), os._exit(0)
thread.join(), print(os.wait()[1])
"""
    assert installed.run(code) == "True 2\n0"


def test_a_timeout_during_a_compilation_reaches_the_user(installed):
    code = """
from fastroc._kernels import machine_code
real = machine_code.emit
def expire(*given):
    machine_code.emit = real
    raise TimeoutError
machine_code.emit = expire
try:
    check()
except TimeoutError:
    check()
"""
    assert [installed.run(code), installed.run()] == ["True 2", LOADED]


def test_a_setting_that_changes_after_the_import_mislabels_nothing(installed):
    installed.run("os.environ['NUMBA_BOUNDSCHECK'] = '1'\ncheck()")
    assert [installed.run(NUMBA_BOUNDSCHECK=1), installed.run()] == [LOADED, COMPILED]


def test_numba_disable_jit(installed):
    assert installed.run(NUMBA_DISABLE_JIT=1) == COMPILED


@pytest.mark.parametrize("setting", [{"NUMBA_BOUNDSCHECK": 1}, {"NUMBA_ENABLE_AVX": 0}])
def test_other_code_has_another_name(installed, setting):
    is_same = "NUMBA_ENABLE_AVX" in setting and machine_code.host_instruction_set() == "generic"
    assert [installed.run(), installed.run(**setting)] == [
        COMPILED,
        LOADED if is_same else COMPILED,
    ]


def test_the_users_own_numba_is_left_as_it_was(installed):
    before = "import numba\nsettings = dict(vars(numba.config))\n"
    code = "check()\nimport gc\nprint(settings == vars(numba.config), gc.isenabled())\n"
    code += "print(numba.njit(lambda x: (x + 1).sum())(np.ones(3)))"
    assert installed.run(code, before=before) == f"{COMPILED}\nTrue True\n6.0"


def test_compile_serves_every_instruction_set_and_clears_old_files(installed):
    keep_one = "from fastroc._kernels.jit import KERNELS\nfrom fastroc.cli.main import main\n"
    keep_one += "for name in set(KERNELS) - {'shortcuts.count_every_pair'}: del KERNELS[name]\n"
    compile_one = f"{keep_one}sys.stderr = sys.stdout\nsys.exit(main(['compile']))"
    outdated = installed.kernels / "compiled" / store.file_name("old").replace("-", "0-", 1)
    outdated.parent.mkdir()
    outdated.touch()
    assert "(2 compiled now)" in installed.run(compile_one)
    assert "(0 compiled now)" in installed.run(compile_one)
    assert len(installed.files()) == 2 * len(machine_code.portable_instruction_sets())
    assert installed.run() == installed.run(NUMBA_CPU_FEATURES="+avx2") == LOADED


def test_the_command_says_on_a_terminal_that_it_compiles(installed):
    def errors_of_demo(terminal):
        reader, writer = pty.openpty() if terminal else os.pipe()
        command = [sys.executable, "-m", "fastroc", "demo", "--rows=10"]
        options = {"cwd": installed.root, "env": installed.environment(), "check": True}
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=writer, **options)
        os.write(writer, b".")
        text = os.read(reader, 1000)
        os.close(reader), os.close(writer)
        return text

    assert errors_of_demo(terminal=False) == b"."
    installed.files()[0].unlink()
    assert errors_of_demo(terminal=True).count(b"compiling") == 1
    assert errors_of_demo(terminal=True) == b"."
