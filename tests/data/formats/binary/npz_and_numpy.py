"""NPZ files against NumPy itself: what it writes goes through onepass, and it reads the result."""

import io
import os
import subprocess
import tempfile
import unittest
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

TYPES = [
    "?",
    "i1",
    "i2",
    "i4",
    "i8",
    "u1",
    "u2",
    "u4",
    "u8",
    "f2",
    "f4",
    "f8",
    "c8",
    "c16",
]
PAIR: dict[str, Any] = {"a": np.arange(3), "b": np.eye(2)}


def npy(array: Any, version: tuple[int, int] | None = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)  # type: ignore[no-untyped-call, unused-ignore]
    return file.getvalue()


def header(count: int) -> bytes:
    """Of this many bytes, 128 in all."""
    text = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({count},), }}"
    return b"\x93NUMPY\x01\x00\x76\x00" + text.encode().ljust(118)


class Unseekable(io.BytesIO):
    """Makes zipfile put each member's sizes after its bytes, as a tool that streams does."""

    def seek(self, *_: Any) -> int:
        raise OSError


class Copying(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.given = Path(folder.name, "given.npz")
        self.copy = Path(folder.name, "copy.npz")

    def run_copy(self, *arguments: str, zone: str = "UTC") -> str:
        """Gives the error, if any."""
        command = [os.environ["NPZ_COPY"], str(self.given), str(self.copy), *arguments]
        result = subprocess.run(
            command, stdout=subprocess.PIPE, env={**os.environ, "TZ": zone}, check=False
        )
        self.assertEqual(result.returncode, 1 if result.stdout else 0)
        return result.stdout.decode()

    def expect(self, arrays: dict[str, Any]) -> None:
        for mode, method in (
            ("stored", zipfile.ZIP_STORED),
            ("compressed", zipfile.ZIP_DEFLATED),
        ):
            self.assertEqual(self.run_copy(mode), "")
            with np.load(self.copy) as copy:
                self.assertEqual(sorted(copy.files), sorted(arrays))
                self.assertTrue(
                    all(each.compress_type == method for each in copy.zip.infolist())
                )
                for name, array in arrays.items():
                    dtype = array.dtype.newbyteorder("=")
                    expected = array.astype("f4" if dtype == "f2" else dtype)
                    np.testing.assert_array_equal(
                        copy[name], expected, name, strict=True
                    )

    def zip(
        self, members: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED
    ) -> None:
        with zipfile.ZipFile(self.given, "w", method) as archive:
            for name, contents in members.items():
                archive.writestr(name, contents)


class Usual(Copying):
    def test_types_orders_and_shapes(self) -> None:
        numbers = np.random.default_rng(1).uniform(0, 100, (2, 3, 4)).round(1)
        arrays: dict[str, Any] = {"long": np.sin(np.arange(300_001)).astype(">f8")}
        for code in TYPES:
            for order in "<>":
                array = (numbers * (1 + 2j) if code[0] == "c" else numbers).astype(
                    order + code
                )
                arrays[f"{order}{code} C"] = array
                arrays[f"{order}{code} F"] = np.asfortranarray(array)
                arrays[f"{order}{code} empty"] = array[:, :0]
                arrays[f"{order}{code} single"] = array[1, 1, 1, ...]
        for save in np.savez, np.savez_compressed:
            save(self.given, **arrays)
            self.expect(arrays)

    def test_no_members(self) -> None:
        np.savez(self.given)
        self.expect({})
        self.assertEqual(self.copy.read_bytes(), self.given.read_bytes())

    def test_names(self) -> None:
        names = ["größe", "温度 😀", "", "a/b", "x.npy", "a\tb", "._c", "__MACOSX/d"]
        arrays: dict[str, Any] = {name: np.array([i]) for i, name in enumerate(names)}
        np.savez(self.given, np.arange(2), **arrays)
        self.expect({"arr_0": np.arange(2), **arrays})

    def test_names_of_other_tools(self) -> None:
        for encoding in "utf-8", "cp437":
            name = "größe".encode(encoding)
            stand_in = "#" * len(name)
            self.zip({f"{stand_in}.npy": npy(np.arange(2))})
            self.given.write_bytes(
                self.given.read_bytes().replace(stand_in.encode(), name)
            )
            self.expect({"größe": np.arange(2)})

    def test_zipped_again(self) -> None:
        attributes = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X"
        members = {
            "run/": b"",
            "run/a.npy": npy(PAIR["a"], (2, 0)),
            "run/b": npy(PAIR["b"], (3, 0)),
            "run/._a.npy": attributes,
            "run/.DS_Store": b"\x00\x00\x00\x01Bud1",
            "run/README.txt": b"Two arrays.",
            "__MACOSX/": b"",
            "__MACOSX/run/._a.npy": attributes,
        }
        for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
            self.zip(members, method)
            with zipfile.ZipFile(self.given, "a") as archive:
                archive.comment = b"A comment."
            self.expect({"run/a": PAIR["a"], "run/b": PAIR["b"]})

    def test_streamed(self) -> None:
        for save in np.savez, np.savez_compressed:
            stream = Unseekable()
            save(stream, **PAIR)
            self.given.write_bytes(stream.getvalue())
            self.expect(PAIR)

    def test_arrays_that_look_like_archives(self) -> None:
        for inner in {}, PAIR:
            np.savez(self.given, **inner)
            array = np.frombuffer(self.given.read_bytes(), "u1")
            np.savez(self.given, a=array)
            self.expect({"a": array})
            self.given.write_bytes(self.given.read_bytes()[:-30])
            self.assertRegex(self.run_copy("stored"), "IoError.*damaged")

    def test_same_bytes_in_any_time_zone(self) -> None:
        np.savez(self.given, **PAIR)
        copies = set()
        for zone in "UTC", "EAST-13", "WEST11":
            self.assertEqual(self.run_copy("compressed", zone=zone), "")
            copies.add(self.copy.read_bytes())
        self.assertEqual(len(copies), 1)

    def test_objects(self) -> None:
        np.savez(self.given, a=np.arange(3), settings=np.array({"rate": 1}))
        self.assertRegex(
            self.run_copy("stored"), 'IoError.*given.npz.*"settings.npy".*pickled'
        )
        self.assertEqual(self.run_copy("stored", "a"), "")

    def test_a_name_twice(self) -> None:
        for second in "a.npy", "a":
            self.zip({"a.npy": npy(np.arange(2))})
            with warnings.catch_warnings(), zipfile.ZipFile(self.given, "a") as archive:
                warnings.simplefilter("ignore")
                archive.writestr(second, npy(np.arange(3)))
            self.assertRegex(self.run_copy("stored"), 'IoError.*second array named "a"')

    def test_other_archives(self) -> None:
        self.zip({"xl/": b"", "xl/workbook.xml": b"<workbook/>"})
        self.assertRegex(
            self.run_copy("stored"), 'IoError.*other files.*"xl/workbook.xml"'
        )

    def claim(self, count: int, members: int, method: int) -> str:
        """Gives the error for members whose headers and entries agree on elements that they lack."""
        with zipfile.ZipFile(self.given, "w", method) as archive:
            for i in range(members):
                archive.writestr(f"{i}.npy", header(count))
                archive.infolist()[-1].file_size = 128 + count
        return self.run_copy("stored")

    def test_claims(self) -> None:
        self.assertRegex(
            self.claim(1000, 1, zipfile.ZIP_DEFLATED), 'IoError.*"0.npy".*damaged'
        )
        for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
            self.assertRegex(
                self.claim(1 << 30, 1, method), 'IoError.*"0.npy".*claims to hold'
            )
        # Unlike deflate, bzip2 has no bound that would show these to be false.
        error = self.claim(1 << 50, 1, zipfile.ZIP_BZIP2)
        if "lacks its compression method" in error:
            self.skipTest("libzip was built without bzip2")
        self.assertRegex(error, 'LimitError.*"0.npy": its array would take')
        error = self.claim(1 << 30, 8192, zipfile.ZIP_BZIP2)
        self.assertRegex(
            error, "LimitError.*given.npz: its arrays would take 8796093022208 bytes"
        )

    def test_overlapping_members(self) -> None:
        with zipfile.ZipFile(self.given, "w") as archive:
            archive.writestr("a.npy", npy(np.arange(1000)))
            archive.writestr("b.npy", b"")
            first, second = archive.infolist()
            for field in "header_offset", "CRC", "file_size", "compress_size":
                setattr(second, field, getattr(first, field))
        self.assertRegex(self.run_copy("stored"), 'IoError.*"b.npy": it overlaps')


class Large(Copying):
    """What needs ZIP64. It takes 5 GB of memory and 9 GB of disk."""

    def test_more_members_than_16_bits_count(self) -> None:
        np.savez(self.given, *np.arange(66_000))
        self.assertEqual(self.run_copy("stored"), "")
        with np.load(self.copy) as copy:
            self.assertEqual((len(copy.files), copy["arr_65999"]), (66_000, 65_999))

    def test_over_4_gib(self) -> None:
        large = np.zeros((1 << 29) + 1000)
        large[[0, 1 << 28, -1]] = 1, 2, 3
        for save, mode in (np.savez, "stored"), (np.savez_compressed, "compressed"):
            save(self.given, large=large, next=np.arange(3))
            self.assertEqual(self.run_copy(mode), "")
            with np.load(self.copy) as copy:
                self.assertEqual(list(copy["next"]), [0, 1, 2])
                back = copy["large"]
                self.assertEqual((back.shape, back.sum()), (large.shape, 6))
                self.assertEqual(list(back[[0, 1 << 28, -1]]), [1, 2, 3])
                del back


if __name__ == "__main__":
    unittest.main()
