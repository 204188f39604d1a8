"""Machine code on disk: one file for each compiled signature, with no index and no lock.

A file is named by a hash of all that its code depends on, appears by rename, and starts with a
checksum of its name and its code. Anything wrong with it is a miss.
"""

import contextlib
import hashlib
import importlib.util
import os
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parent
_SUFFIX = ".kernel"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class Place(NamedTuple):
    folder: Path
    read: Callable[[str], bytes] = lambda path: Path(path).read_bytes()


def _source_digest() -> str | None:
    """Of every module here, read as Python read it. None where that cannot be done."""
    digest, modules = (
        hashlib.sha256(),
        sorted(m.name for m in pkgutil.iter_modules([str(_PACKAGE)])),
    )
    try:
        for module in modules:
            spec = importlib.util.find_spec(f"{__package__}.{module}")
            digest.update(hashlib.sha256(spec.loader.get_data(spec.origin)).digest())  # type: ignore[union-attr]
    except OSError, AttributeError:  # As in a frozen program.
        return None
    return digest.hexdigest()[:12] if modules else None


# Taken at import, so that an upgrade under a running process cannot mislabel the old code.
_SOURCES = _source_digest()
# The loader also reads from a zip.
PACKAGE_PLACE = Place(_PACKAGE / "compiled", lambda path: __spec__.loader.get_data(path))  # type: ignore[union-attr]


def places() -> list[Place]:
    """All are read, and the first that is writable is written."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    users = Path(cache or os.path.expanduser("~/.cache"), "fastroc")
    found = [Place(Path(chosen, "fastroc"))] if chosen else []
    return [*found, PACKAGE_PLACE, *([Place(users)] if users.is_absolute() else [])]


def file_name(kernel: str, *dependencies: object) -> str:
    digest = hashlib.sha256(repr((kernel, *dependencies)).encode()).hexdigest()
    return f"{_SOURCES}-{kernel}-{digest[:24]}{_SUFFIX}"


def load(name: str, among: list[Place] | None = None) -> bytes | None:
    for folder, read in (among or places()) if _SOURCES else ():
        with contextlib.suppress(OSError, EOFError):
            content = read(str(folder / name))
            if content[:_CHECKSUM_BYTES] == _checksum(name, code := content[_CHECKSUM_BYTES:]):
                return code
    return None


def save(name: str, code: bytes) -> None:
    """Where no place is writable, the code serves this process alone."""
    for place in places() if _SOURCES else ():
        with contextlib.suppress(OSError):
            return write(place, name, code)


def write(place: Place, name: str, code: bytes) -> None:
    place.folder.mkdir(parents=True, exist_ok=True)
    # Not `tempfile`, whose files other users could not read.
    draft = place.folder / f"{os.urandom(8).hex()}.draft"
    try:
        draft.write_bytes(_checksum(name, code) + code)
        draft.replace(place.folder / name)
    finally:
        draft.unlink(missing_ok=True)


def first_writable() -> Place:
    for place in places() if _SOURCES else ():
        with contextlib.suppress(OSError):
            write(place, probe := f"{os.urandom(8).hex()}.draft", b"")
            (place.folder / probe).unlink()
            return place
    folders = ", ".join(str(place.folder) for place in places())
    raise OSError(
        f"The kernels cannot be stored in {folders}. Set NUMBA_CACHE_DIR to a writable folder."
    )


def remove_outdated() -> None:
    """From the package, whose own sources are the only ones that can ask for its files."""
    for path in PACKAGE_PLACE.folder.glob(f"*{_SUFFIX}"):
        if not path.name.startswith(f"{_SOURCES}-"):
            path.unlink(missing_ok=True)


def _checksum(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + b"\0" + code).digest()
