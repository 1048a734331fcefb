"""Checksums for numba's cache files. It runs whatever machine code it reads, so a damaged file could crash Python."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numba.core.caching import IndexDataCacheFile


def check_files_of(dispatcher: Any) -> None:
    """Make a caching numba function treat a damaged file as a missing one, and so compile again."""
    cache = dispatcher._cache
    cache._cache_file = _CheckedFiles(cache.cache_path, cache._impl.filename_base, cache._cache_file._source_stamp)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Each file ends with its checksum, which unpickling does not read."""

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + _checksum(content.getvalue()))

    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None


def _is_intact(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except FileNotFoundError:
        return False
    return content[-4:] == _checksum(content[:-4])


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, 1).to_bytes(4)  # from 1, or four zeros would pass
