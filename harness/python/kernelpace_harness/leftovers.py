"""Keeping what a script writes in its checkout from its next run, which might skip the work that it
finds results for."""
from __future__ import annotations

import builtins
import contextlib
import functools
import io
import os
import pathlib
import re
import shutil
from typing import Any, Callable

from .order import Order

# Compilers are meant to keep what they write, and other programs read it.
KEPT = re.compile(r"(^|/)([^/]*cache[^/]*|build|\.[^/]*)/", re.I)
# Any other file may be code that the script generates, for an import or a compiler to read.
RESULTS = tuple(".csv .html .json .jsonl .log .md .pdf .png .svg .tsv .txt".split())
WRITING = os.O_WRONLY | os.O_RDWR


class Leftovers:
    """A new file is written in its place, and removed when the command next starts. A file of
    results that was there stays as it is, and the command works on a copy. So it is still an input
    that has not changed, and the build can be used again."""

    def __init__(self, order: Order) -> None:
        self.checkout = os.path.realpath(order.checkout) + "/"
        self.copies, self.list = order.folder / "copies", order.scratch / "leftovers"
        self.open = io.open
        self.own: list[str] = []  # What this process has made.
        listed = self.list.read_bytes() if self.list.exists() else b""
        self.made = set(map(os.fsdecode, listed.split(b"\0")[:-1]))
        if not self.copies.exists():  # This is the command's first Python.
            self.copies.mkdir()
            self.remove(self.made)
            self.made.clear()
            self.list.write_bytes(b"")

    def remove(self, paths: Any) -> None:
        """A folder stays if something else has been put in it."""
        for path in sorted(paths, reverse=True):
            with contextlib.suppress(OSError):
                (os.rmdir if os.path.isdir(path) else os.remove)(path)

    def remove_own(self) -> None:
        self.remove(self.own)

    def note_new(self, path: str) -> None:
        self.made.add(path)
        self.own.append(path)
        with self.open(self.list, "ab") as listing:
            listing.write(os.fsencode(path) + b"\0")

    def place_of(self, given: Any, writes: bool) -> Any:
        """The path to use in place of the one that the script gave."""
        if not isinstance(given, (str, bytes, os.PathLike)):
            return given
        path = os.path.abspath(os.fsdecode(given))
        name = path[len(self.checkout):]
        if not path.startswith(self.checkout) or KEPT.search(name) or path in self.made:
            return given
        copy = self.copies / name
        if writes and not os.path.lexists(path):
            self.note_new(path)
            return given
        if writes and path.endswith(RESULTS) and not copy.exists() and os.path.isfile(path):
            copy.parent.mkdir(parents=True, exist_ok=True)
            with self.open(path, "rb") as original, self.open(copy, "wb") as copied:
                shutil.copyfileobj(original, copied)
            self.own.append(str(copy))
        return str(copy) if copy.is_file() else given

    def watch(self) -> None:
        open_descriptor, make_folder = os.open, os.mkdir

        def watched_open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            writes = any(letter in mode for letter in "wax+")
            return self.open(self.place_of(file, writes), mode, *args, **kwargs)

        def watched_descriptor(path: Any, flags: int, *args: Any, **kwargs: Any) -> int:
            if kwargs.get("dir_fd") is None:
                path = self.place_of(path, bool(flags & (WRITING | os.O_CREAT)))
            return open_descriptor(path, flags, *args, **kwargs)

        def watched_folder(path: Any, *args: Any, **kwargs: Any) -> None:
            if kwargs.get("dir_fd") is None and not os.path.lexists(path):
                self.place_of(path, writes=True)
            make_folder(path, *args, **kwargs)

        def watched_move(move: Callable[..., None], src: Any, dst: Any, **kwargs: Any) -> None:
            if not kwargs:
                src, dst = self.place_of(src, writes=False), self.place_of(dst, writes=True)
                if str(dst).startswith(str(self.copies)):  # It may be on another file system.
                    shutil.copyfile(src, dst)
                    return os.remove(src)
            move(src, dst, **kwargs)

        # Before Python 3.11, pathlib keeps these functions in a class.
        accessor = getattr(pathlib, "_NormalAccessor", None)
        # A partial does not become a method where a class keeps it, as a function would.
        for module, name, watched in (
            (builtins, "open", functools.partial(watched_open)),
            (io, "open", functools.partial(watched_open)),
            (os, "open", functools.partial(watched_descriptor)),
            (os, "mkdir", functools.partial(watched_folder)),
            (os, "rename", functools.partial(watched_move, os.rename)),
            (os, "replace", functools.partial(watched_move, os.replace)),
        ):
            original = getattr(module, name)
            setattr(module, name, functools.update_wrapper(watched, original))
            if getattr(accessor, name, None) is original:
                setattr(accessor, name, watched)
