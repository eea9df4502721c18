"""DLPack and Arrow against NumPy and PyArrow themselves, through the example's ctypes binding."""

import datetime
import gc
import unittest
import weakref
from typing import Any

import numpy as np
import onepass
import pyarrow as pa

REALS = [
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "f4",
    "f8",
]


class Legacy:
    """Speaks DLPack as it was before 1.0."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack__(self, stream: None = None) -> Any:
        return self.array.__dlpack__()

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()


def to_numpy(array: onepass.Array) -> Any:
    return np.from_dlpack(array.to("cpu"))


def through(table: Any) -> Any:
    result = pa.table(onepass.Table.from_arrow(table))
    result.validate(full=True)
    return result


def column_through(column: Any) -> Any:
    return through(pa.table({"x": column}))["x"]


class DLPack(unittest.TestCase):
    def assert_shared(self, back: Any, array: Any) -> None:
        np.testing.assert_array_equal(back, array, strict=True)
        self.assertEqual(back.ctypes.data, array.ctypes.data)

    def test_types(self) -> None:
        for dtype in ["bool", *REALS, "complex64", "complex128"]:
            array = np.array([1, 0, 1]).astype(dtype)
            self.assert_shared(to_numpy(onepass.Array.from_dlpack(array)), array)
            legacy = onepass.Array.from_dlpack(Legacy(array)).to("cpu")
            self.assert_shared(np.from_dlpack(Legacy(legacy)), array)

    def test_layouts(self) -> None:
        cube = np.arange(24.0).reshape(2, 3, 4)
        windows = np.lib.stride_tricks.sliding_window_view(cube, 2, axis=2)
        repeated = np.broadcast_to(cube[0, 0], (3, 4))
        for array in [
            cube.T,
            cube[::-1, 1:, ::-2],
            cube[1, 2, 3, ...],
            windows,
            repeated,
        ]:
            x = onepass.Array.from_dlpack(array)
            self.assert_shared(to_numpy(x), array)
            np.testing.assert_array_equal(
                to_numpy(onepass.formula("x * 2", x=x)), array * 2
            )
        self.assertEqual(
            to_numpy(onepass.Array.from_dlpack(cube[:, :0])).shape, (2, 0, 4)
        )

    def test_results_are_read_only(self) -> None:
        self.assertFalse(
            to_numpy(onepass.Array.from_dlpack(np.ones(2))).flags.writeable
        )

    def test_memory_lives_as_long_as_its_last_user(self) -> None:
        array = np.arange(3)
        alive = weakref.ref(array)
        x = onepass.Array.from_dlpack(array).to("cpu")
        x.__dlpack__()  # Nobody consumes this one.
        back = np.from_dlpack(x)
        del array, x
        self.assertIsNotNone(alive())
        del back
        self.assertIsNone(alive())

    def test_float16_is_shared_and_rounds_as_in_numpy(self) -> None:
        halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
        self.assert_shared(to_numpy(onepass.Array.from_dlpack(halves)), halves)
        doubles = np.random.default_rng(1).normal(size=5000) * np.logspace(-9, 4, 5000)
        np.testing.assert_array_equal(
            to_numpy(onepass.formula("float16(x)", x=doubles)),
            doubles.astype(np.float16),
            strict=True,
        )


class Arrow(unittest.TestCase):
    def test_numbers_are_not_copied(self) -> None:
        for dtype in REALS:
            column = pa.array(np.arange(9).astype(dtype), mask=np.arange(9) == 0).slice(
                2, 5
            )
            back = column_through(column).chunk(0)
            self.assertEqual(back, column)
            self.assertEqual(back.to_numpy().ctypes.data, column.to_numpy().ctypes.data)

    def test_one_batch(self) -> None:
        batch = pa.record_batch({"x": [1, 2, 3], "flag": [True, False, True]}).slice(1)
        table = onepass.Table.from_arrow_batch(batch)
        self.assertEqual(pa.record_batch(table), batch)

    def test_misaligned_numbers(self) -> None:
        memory = pa.py_buffer(b"\0" + np.array([1.5, 2.5]).tobytes()).slice(1)
        column = pa.Array.from_buffers(pa.float64(), 2, [None, memory])
        self.assertEqual(column_through(column).to_pylist(), [1.5, 2.5])

    def test_bools_at_any_offset(self) -> None:
        for offset in range(10):
            column = pa.array([i % 3 == 0 for i in range(30)]).slice(offset, 17)
            self.assertEqual(column_through(column).chunk(0), column)

    def test_null_numbers_go_back_as_they_came(self) -> None:
        for given, kind in [
            ([1, None, -(2**53)], pa.int64()),
            ([None, 255], pa.uint8()),
            ([True, None, False], pa.bool_()),
            ([None, 0.5], pa.float32()),
        ]:
            column = pa.array(given, kind)
            self.assertEqual(column_through(column).chunk(0), column)
        back = column_through(pa.array([None], pa.null()))
        self.assertEqual(back.chunk(0), pa.array([None], pa.float64()))

    def test_no_integer_is_rounded(self) -> None:
        large = 2**53 + 1
        self.assertEqual(
            column_through(pa.chunked_array([[large], [1]])).to_pylist(), [large, 1]
        )
        for chunks in [[[large, None]], [[-large], [1, None]]]:
            with self.assertRaisesRegex(onepass.Error, f'"x".*{large}'):
                column_through(pa.chunked_array(chunks))

    def test_text(self) -> None:
        texts = [
            "skipped",
            "é",
            None,
            "twelve bytes",
            "more than twelve bytes",
            "",
            "é",
        ]
        expected = texts[1:]
        plain = [
            pa.array(texts, t)
            for t in [pa.string(), pa.large_string(), pa.string_view()]
        ]
        coded = [plain[0].dictionary_encode(nulls) for nulls in ["mask", "encode"]]
        for column in [
            *plain,
            *coded,
            coded[0].cast(pa.dictionary(pa.uint8(), pa.string())),
        ]:
            chunks = pa.chunked_array(
                [column.slice(1, 2), column.slice(0, 0), column.slice(3)]
            )
            self.assertEqual(column_through(chunks).to_pylist(), expected)

    def test_dictionaries_may_differ_repeat_and_hold_numbers(self) -> None:
        first = pa.DictionaryArray.from_arrays(
            [0, 1, 2], pa.array(["-", "a", "b", "a"]).slice(1)
        )
        second = pa.DictionaryArray.from_arrays([1, 0], ["b", "c"])
        back = column_through(pa.chunked_array([first, second])).chunk(0)
        self.assertEqual(back.to_pylist(), ["a", "b", "a", "c", "b"])
        self.assertEqual(back.dictionary.to_pylist(), ["a", "b", "c"])
        self.assertEqual(
            column_through(pa.array([7, 9, 7]).dictionary_encode()).to_pylist(),
            [7, 9, 7],
        )

    def test_times(self) -> None:
        day = datetime.datetime(1960, 5, 14, tzinfo=datetime.UTC)
        zoned = pa.array([day, None], pa.timestamp("s", "Asia/Tokyo"))
        stamps = [
            pa.array([day, None], pa.timestamp(unit))
            for unit in ["s", "ms", "us", "ns"]
        ]
        dates = [
            pa.array([day.date(), None], kind) for kind in [pa.date32(), pa.date64()]
        ]
        for column in [zoned, *stamps, *dates]:
            zone = getattr(column.type, "tz", "UTC")
            expected = pa.array([day, None], pa.timestamp("ns", zone))
            self.assertEqual(column_through(column).chunk(0), expected)
            self.assertEqual(
                column_through(column.slice(0, 1)).chunk(0), expected.slice(0, 1)
            )

    def test_durations(self) -> None:
        lengths = [datetime.timedelta(days=-2, seconds=5), None]
        for unit in ["s", "ms", "us", "ns"]:
            back = column_through(pa.array(lengths, pa.duration(unit)))
            self.assertEqual(back.chunk(0), pa.array(lengths, pa.duration("ns")))

    def test_times_out_of_range(self) -> None:
        far = pa.array([datetime.date(2300, 1, 1)])
        least = pa.array([-(2**63)], pa.timestamp("ns"))
        for column, shown in [(far, "2300-01-01"), (least, "1677-09-21")]:
            with self.assertRaisesRegex(onepass.Error, f'"x".*{shown}.*2261'):
                column_through(column)

    def test_a_stream_without_batches_keeps_its_types(self) -> None:
        schema = pa.schema(
            {"a": pa.int16(), "b": pa.bool_(), "c": pa.timestamp("ns", "UTC")}
        )
        self.assertEqual(
            through(pa.RecordBatchReader.from_batches(schema, [])).schema, schema
        )

    def test_float16_stays_and_bfloat16_becomes_float32(self) -> None:
        values = np.array([1.5, 257, -65504], np.float16)
        for mask in [None, np.array([False, True, False])]:
            column = pa.array(values, mask=mask)
            self.assertEqual(column_through(column).chunk(0), column)
        table = onepass.Table.from_arrow(pa.table({"x": values}))
        table["y"] = table.formula("bfloat16(x)")
        self.assertEqual(
            pa.table(table)["y"].chunk(0), pa.array([1.5, 256, -65536], pa.float32())
        )

    def test_unreadable_columns_are_named(self) -> None:
        for column, what in [
            (pa.array([[1]]), "nested"),
            (pa.array([b"1"]), "binary"),
            (pa.array([1], pa.time32("s")), "times of day"),
            (pa.array([1], pa.decimal128(5)), "decimals"),
        ]:
            with self.assertRaisesRegex(onepass.Error, f'"bad" has {what}'):
                through(pa.table({"good": [1], "bad": column}))

    def test_memory_lives_as_long_as_its_last_user(self) -> None:
        gc.collect()
        before = pa.total_allocated_bytes()
        table = onepass.Table.from_arrow(pa.table({"x": list(range(1000))}))
        table["y"] = table.formula("x * 2")
        back = pa.table(table)
        del table
        self.assertGreater(pa.total_allocated_bytes(), before)
        self.assertEqual(back.slice(999).to_pydict(), {"x": [999], "y": [1998]})
        del back
        self.assertEqual(pa.total_allocated_bytes(), before)


class Refusals(unittest.TestCase):
    def test_an_exception_passes_a_capsule_that_nobody_took(self) -> None:
        source = np.arange(4.0)
        watch = weakref.ref(source)
        with self.assertRaises(ZeroDivisionError):
            print(onepass.formula("x", x=source).__dlpack__(max_version=(1, 0)), 1 / 0)
        del source
        gc.collect()
        self.assertIsNone(watch())

    def test_a_consumer_that_refuses_keeps_its_own_error(self) -> None:
        table = onepass.Table.from_arrow(pa.table({"x": [1, 2]}))
        with self.assertRaises(ValueError):
            pa.table(table, schema=pa.schema([("y", pa.string())]))


if __name__ == "__main__":
    unittest.main()
