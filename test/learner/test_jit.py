"""What we ask of Numba beyond its documented interface, and the cache of compiled code."""

import itertools
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from ifdd_ros import jit

pytestmark = pytest.mark.skipif(not jit.ENABLED, reason="needs Numba")


def allocates(length):
    return np.zeros(length).sum()


def test_kernels_run_without_reference_counting():
    from numba import TypingError, njit

    assert njit(allocates)(3) == 0
    with pytest.raises(TypingError):
        jit.compiled(allocates, 3)


@jit.kernel
def entry_at(array, index):
    return array[index]


def last_of(array, length):
    return entry_at(array, length - 1)


def test_each_layout_and_type_of_array_gets_its_own_code():
    for array in (np.arange(6), np.arange(6)[::2], np.arange(6) / 2):
        assert jit.compiled(last_of, array, 3)(array, 3) == array[2]


class Shelf(NamedTuple):
    scale: float
    grid: np.ndarray

    def at(self, row, column=0):
        return self.scale * self.grid[row, column]


class Room(NamedTuple):
    open: bool
    shelf: Shelf


def move(room, row, column):
    room.shelf.grid[0, 1] = room.shelf.at(row, column=column) + room.shelf.grid[row][0]
    return room.shelf.at(0, 1) + room.shelf.at(1) * room.open


def test_kernels_share_the_tuples_of_python_and_index_as_it_does():
    def room():
        return Room(True, Shelf(0.5, np.arange(6.0).reshape(2, 3)))

    compiled = jit.compiled(move, room(), 0, 0)
    for row, column in itertools.product(range(-3, 3), range(-4, 4)):
        ours, plain = room(), room()
        if -2 <= row < 2 and -3 <= column < 3:
            assert compiled(ours, row, column) == move(plain, row, column)
        else:
            with pytest.raises(IndexError):
                compiled(ours, row, column)
        assert (ours.shelf.grid == plain.shelf.grid).all()


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path, monkeypatch, capsys):
    from ifdd_ros.jit import backend

    def compiles():
        backend._say_once.cache_clear()  # as in a new process
        function = backend._specialise.__wrapped__(last_of, signature)
        assert function(array, 3) == 2
        with pytest.raises(IndexError):
            function(array, 4)
        return "compiling" in capsys.readouterr().err

    array = np.arange(3)
    signature = tuple(backend.borrowed(backend.numba.typeof(value)) for value in (array, 3))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert [compiles(), compiles()] == [True, False]
    (code,) = tmp_path.rglob("*.nbc")
    code.write_bytes(code.read_bytes()[:100])
    assert [compiles(), compiles(), compiles()] == [True, True, False]
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(code))
    assert compiles()


def test_numba_is_imported_only_to_compile():
    script = "import sys, ifdd_ros.policy; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
