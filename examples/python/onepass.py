"""A small binding of <onepass/onepass.h>, which needs only ctypes.

Arrays and tables travel in the capsules of Python's DLPack and Arrow protocols, so they work with
any library that speaks those. ONEPASS_LIBRARY names libonepass.so if the loader cannot find it.
"""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import weakref
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_int64, c_void_p, py_object
from typing import Any

_library = ctypes.CDLL(os.environ.get("ONEPASS_LIBRARY", "libonepass.so"))
_library.onepass_last_error.restype = c_char_p
_library.onepass_version.restype = c_char_p

version: str = _library.onepass_version().decode()


class Error(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(_library.onepass_last_error().decode(errors="replace"))
        self.status = status


def _call(name: str, *arguments: object) -> None:
    status = getattr(_library, f"onepass_{name}")(*arguments)
    if status != 0:
        raise Error(status)


def _make(name: str, *arguments: object) -> c_void_p:
    result = c_void_p()
    _call(name, *arguments, byref(result))
    return result


def _python(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_calloc = _python("PyMem_RawCalloc", c_void_p, ctypes.c_size_t, ctypes.c_size_t)
_free = _python("PyMem_RawFree", None, c_void_p)
_new_capsule = _python("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_rename_capsule = _python("PyCapsule_SetName", c_int, py_object, c_char_p)
_capsule_is = _python("PyCapsule_IsValid", c_int, py_object, c_char_p)
_capsule_pointer = _python("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_Callback = ctypes.CFUNCTYPE(None, c_void_p)


class _Kind:
    """A kind of capsule. `word` is where its struct has the function that releases it."""

    def __init__(self, name: bytes, word: int, is_ours: bool) -> None:
        self.name, self.used_name = name, b"used_" + name
        self._word, self._is_ours = word, is_ours

    def holds(self, capsule: object) -> bool:
        return bool(_capsule_is(capsule, self.name))

    def open(self, capsule: object) -> c_void_p:
        return c_void_p(_capsule_pointer(capsule, self.name))

    def wrap(self, pointer: c_void_p) -> object:
        _sweep()
        capsule: object = _new_capsule(pointer, self.name, None)
        _handed_out.append((self, capsule))
        return capsule

    def empty(self) -> object:
        """Arrow's structs belong to their capsules, and end one word after `release`."""
        return self.wrap(c_void_p(_calloc(self._word + 2, ctypes.sizeof(c_void_p))))

    def release(self, capsule: object) -> None:
        if not _capsule_is(capsule, self.name):
            return  # A consumer has renamed it, and so taken the tensor over.
        struct = _capsule_pointer(capsule, self.name)
        release = ctypes.cast(struct, ctypes.POINTER(c_void_p))[self._word]
        if release:
            _Callback(release)(struct)
        if self._is_ours:
            _free(struct)


# A capsule's destructor may run while an exception is pending, which a ctypes callback does not
# survive. So ours have none, and are released once nothing else holds them.
_handed_out: list[tuple[_Kind, object]] = []


def _sweep(*_: object) -> None:
    only_here = 2  # The pair, and the argument of getrefcount.
    for _turn in range(len(_handed_out)):
        try:
            pair = _handed_out.pop(0)
        except IndexError:
            return  # Another sweep was quicker.
        if sys.getrefcount(pair[1]) > only_here:
            _handed_out.append(pair)
        else:
            pair[0].release(pair[1])


gc.callbacks.append(_sweep)

_TENSOR = _Kind(b"dltensor_versioned", 2, is_ours=False)
_LEGACY_TENSOR = _Kind(b"dltensor", 7, is_ours=False)
_SCHEMA = _Kind(b"arrow_schema", 7, is_ours=True)
_BATCH = _Kind(b"arrow_array", 8, is_ours=True)
_STREAM = _Kind(b"arrow_array_stream", 3, is_ours=True)

_TARGETS = ["cpu", "cuda", "interpreter"]
_DLPACK_CPU, _DLPACK_CUDA = 1, 2


class _Target(ctypes.Structure):
    _fields_ = (("kind", c_int), ("device", c_int), ("stream", c_void_p))


class _Handle:
    def __init__(self, pointer: c_void_p, free: Callable[[c_void_p], None]) -> None:
        self._as_parameter_ = pointer  # What ctypes passes for this object.
        weakref.finalize(self, free, pointer)


class Array(_Handle):
    def __init__(self, pointer: c_void_p) -> None:
        super().__init__(pointer, _library.onepass_array_free)

    @staticmethod
    def from_dlpack(source: Any) -> Array:
        """Shares the memory of `source`, which must not change while onepass uses it."""
        try:
            capsule = source.__dlpack__(max_version=(1, 0))
        except TypeError:
            capsule = source.__dlpack__()
        kind = _TENSOR if _TENSOR.holds(capsule) else _LEGACY_TENSOR
        tensor = kind.open(capsule)
        _rename_capsule(capsule, kind.used_name)
        function = (
            "array_from_dlpack" if kind is _TENSOR else "array_from_legacy_dlpack"
        )
        return Array(_make(function, tensor, None))

    def to(self, target: str, device: int = 0, stream: int | None = None) -> Array:
        return Array(
            _make(
                "array_to", self, byref(_Target(_TARGETS.index(target), device, stream))
            )
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        target = _Target()
        _call("array_target", self, byref(target))
        return _DLPACK_CUDA if _TARGETS[
            target.kind
        ] == "cuda" else _DLPACK_CPU, target.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        place = self.__dlpack_device__()
        if copy or dl_device not in (None, place):
            raise BufferError(
                "onepass only lends its memory; call to() first, or copy afterwards"
            )
        is_ordered = place[0] == _DLPACK_CUDA and stream != -1
        ready = self.to("cuda", place[1], stream) if is_ordered else self
        if max_version is not None and max_version[0] >= 1:
            return _TENSOR.wrap(_make("array_to_dlpack", ready))
        return _LEGACY_TENSOR.wrap(_make("array_to_legacy_dlpack", ready))


def formula(text: str, /, **variables: Any) -> Array:
    """The variables are arrays of onepass, or of any library that speaks DLPack."""
    arrays = [
        each if isinstance(each, Array) else Array.from_dlpack(each)
        for each in variables.values()
    ]
    names = (c_char_p * len(arrays))(*(name.encode() for name in variables))
    handles = (c_void_p * len(arrays))(*(array._as_parameter_ for array in arrays))
    return Array(_make("formula", text.encode(), c_int64(len(arrays)), names, handles))


def compute(*arrays: Array) -> None:
    """Results of one shape share a launch."""
    handles = (c_void_p * len(arrays))(*(array._as_parameter_ for array in arrays))
    _call("eval", c_int64(len(arrays)), handles)


class Table(_Handle):
    def __init__(self, pointer: c_void_p) -> None:
        super().__init__(pointer, _library.onepass_table_free)

    @staticmethod
    def from_arrow(source: Any) -> Table:
        stream = source.__arrow_c_stream__()
        return Table(_make("table_from_arrow_stream", _STREAM.open(stream)))

    @staticmethod
    def from_arrow_batch(source: Any) -> Table:
        schema, batch = source.__arrow_c_array__()
        return Table(
            _make("table_from_arrow", _SCHEMA.open(schema), _BATCH.open(batch))
        )

    def formula(self, text: str) -> Array:
        return Array(_make("table_formula", self, text.encode()))

    def __setitem__(self, name: str, column: Array) -> None:
        _call("table_set", self, name.encode(), column)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        stream = _STREAM.empty()
        _call("table_to_arrow_stream", self, _STREAM.open(stream))
        return stream

    def __arrow_c_array__(
        self, requested_schema: object = None
    ) -> tuple[object, object]:
        schema, batch = _SCHEMA.empty(), _BATCH.empty()
        _call("table_to_arrow", self, _SCHEMA.open(schema), _BATCH.open(batch))
        return schema, batch
