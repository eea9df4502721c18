"""Calls the library through the program that serve.cpp makes.

A request is words: the function, the number of arguments, and the name, kind and value of
each. Lists of integers start with their length, and elements are raw bytes after one space.
"""

import math
import random
import subprocess
import sys
from typing import IO, Any, cast

import numpy as np
from draws import Arguments, Array


class Refused(Exception):
    """The library threw one of its errors, or is documented to."""


def counted(integers: Any) -> str:
    return " ".join(map(str, [len(integers), *integers]))


def as_view(array: Array, chance: random.Random) -> bytes:
    """Half of the arrays arrive as a strided, reversed or transposed view of another."""
    order = list(range(array.ndim))
    steps = [1] * array.ndim
    if chance.random() < 0.5:
        chance.shuffle(order)
        steps = chance.choices([1, -1, 2, -3], k=array.ndim)
    sliced = array.transpose(np.argsort(order))
    base = np.full([n * abs(s) for n, s in zip(sliced.shape, steps)], 77).astype(
        array.dtype
    )
    base[tuple(slice(None, None, step) for step in steps)] = sliced
    layout = " ".join(map(counted, [base.shape, steps, order]))
    return f" {array.dtype} {layout} {base.size} ".encode() + base.tobytes()


def encoded(value: Any, chance: random.Random) -> bytes:
    match value:
        case None:
            return b"none"
        case str():
            return b"word %d %b" % (len(value), value.encode())
        case tuple():
            return f"tuple {counted(value)}".encode()
        case list():
            return b"list %d" % len(value) + b"".join(as_view(x, chance) for x in value)
        case np.ndarray():
            return b"array" + as_view(value, chance)
    number = np.asarray(value)
    return f"{number.dtype} ".encode() + number.tobytes()


class Library:
    def __init__(self, program: str) -> None:
        self.program = program
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.program, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        greeting = self.replies.readline().decode()
        if not greeting.startswith("functions "):
            print(greeting + self.replies.read().decode())
            sys.exit(self.process.wait() or 1)
        self.functions = greeting.split()[1:]

    def stop(self) -> int:
        self.process.communicate()
        return self.process.returncode

    def call(
        self, function: str, arguments: Arguments, chance: random.Random
    ) -> list[Array]:
        self.requests.write(f"{function} {len(arguments)}".encode())
        for name, value in arguments.items():
            self.requests.write(f" {name} ".encode() + encoded(value, chance))
        self.requests.write(b"\n")
        self.requests.flush()
        match self.replies.readline().split():
            case [b"results", count]:
                return [self.next_array() for _ in range(int(count))]
            case [b"error", length]:
                raise Refused(self.replies.read(int(length)).decode())
        status = self.stop()
        self.start()
        raise ChildProcessError(f"the program ended with status {status}")

    def next_array(self) -> Array:
        name, *extents = self.replies.readline().decode().split()
        dtype, shape = np.dtype(name), [int(extent) for extent in extents]
        elements = self.replies.read(math.prod(shape) * dtype.itemsize)
        return np.frombuffer(elements, dtype).reshape(shape)
