"""From a path, a URL or standard input to a table, whatever its format."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from triagist.errors import TriagistError
from triagist_trainer.tables.binary import read_parquet, read_workbook
from triagist_trainer.tables.delimited import read_delimited
from triagist_trainer.tables.folders import read_folder
from triagist_trainer.tables.json_records import read_json
from triagist_trainer.tables.table import Reading, Table, Unreadable

STDIN = "-"

Reader = Callable[[io.BufferedReader, Reading], Table]

_GZIP = b"\x1f\x8b"
_SIGNATURES: dict[bytes, Reader] = {
    b"PAR1": read_parquet,
    b"PK\x03\x04": read_workbook,
    b"\xd0\xcf\x11\xe0": read_workbook,
}


def display_name(path: str) -> str:
    """A path as messages show it. A URL loses its password and its query, which may be a token."""
    if "://" not in path:
        return "standard input" if path == STDIN else path
    scheme, _, rest = path.partition("://")
    host, slash, tail = rest.partition("?")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{tail}"


@contextmanager
def open_table(path: str, reading: Reading) -> Iterator[Table]:
    """Whatever goes wrong in opening the table or in reading its rows is a `TriagistError`."""
    try:
        with ExitStack() as stack:
            yield _open(path, reading, stack)
        return
    except UnicodeError:
        problem = f"it {reading.wrong_encoding}"
    except FileNotFoundError:
        problem = "there is no such file"
    except RecursionError:
        problem = "it is nested too deeply"
    except (Unreadable, OSError, EOFError, zlib.error) as error:
        problem = getattr(error, "strerror", None) or str(error)
    except Exception as error:
        if "://" not in path:
            raise
        problem = f"{type(error).__name__}: {error}"  # Each fsspec back end has errors of its own.
    name = display_name(path)
    raise TriagistError(f"Cannot read {name}: {problem.replace(path, name)}.")


def _open(path: str, reading: Reading, stack: ExitStack) -> Table:
    raw: Any
    if path == STDIN:
        raw = sys.stdin.buffer
    elif "://" in path or Path(path).is_dir():
        import fsspec

        filesystem, inner = fsspec.url_to_fs(path)
        # A web server calls any page a folder.
        if not path.startswith(("http:", "https:")) and filesystem.isdir(inner):
            return read_folder(filesystem, inner, reading)
        raw = stack.enter_context(filesystem.open(inner))
    else:
        raw = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    stream = io.BufferedReader(raw, 1 << 16)
    if stream.peek(2).startswith(_GZIP):
        stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), 1 << 16)
    return _reader(path, stream.peek(1024)[:1024], reading)(stream, reading)


def _reader(path: str, start: bytes, reading: Reading) -> Reader:
    """Content decides, since helpdesks export text as `.xls` and a pipe has no name."""
    if reader := _SIGNATURES.get(start[:4]):
        return reader
    text = start.decode(reading.encoding(start), errors="ignore").lstrip()
    suffixes = PurePosixPath(display_name(path).lower()).suffixes
    is_json = text.startswith(("{", "[")) and not {".csv", ".tsv"}.intersection(suffixes)
    return read_json if is_json else read_delimited
