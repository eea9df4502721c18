"""Fails for each public name that docs/reference.md does not list under its header.

Usage: reference.py [--without-mpi] [FLAGS FOR CLANG]

The names come from clang's syntax tree, since macros make many of them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "docs/reference.md"
LIBRARY_FOLDERS = ("ir", "codegen", "runtime", "frontend", "data")
SKIPPED = 77

Node = dict[str, Any]

SCOPES = {
    "NamespaceDecl",
    "CXXRecordDecl",
    "RecordDecl",
    "ClassTemplatePartialSpecializationDecl",
    "EnumDecl",
}
# The declaration that a template stands for is the first of these inside it.
TEMPLATES = {"ClassTemplateDecl", "FunctionTemplateDecl"}
# These have no name of their own, or none for users.
UNLISTED = {
    "CXXConstructorDecl",
    "CXXConversionDecl",
    "CXXDestructorDecl",
    "CXXDeductionGuideDecl",
    "ClassTemplateSpecializationDecl",
    "TemplateTypeParmDecl",
    "NonTypeTemplateParmDecl",
    "UnresolvedUsingValueDecl",
    "UsingShadowDecl",
}
NAME = re.compile(r"(?:\w+::)*(?:operator(?:\(\)|\[\]|[^\w\s(]+)|\w+)")


class Entry(NamedTuple):
    section: str
    name: str


def names_in(node: Node, scope: str = "") -> Iterator[str]:
    """The public names that a declaration brings, qualified from inside `onepass`."""
    kind, name = node["kind"], node.get("name", "")
    children: list[Node] = node.get("inner", [])
    if not kind.endswith("Decl") or kind in UNLISTED or name in ("detail", "operator="):
        return
    if node.get("isImplicit") or node.get("explicitlyDeleted"):
        return
    if (
        kind == "VarDecl" and "previousDecl" in node
    ):  # A static member, defined after its class.
        return
    if kind == "FriendDecl":
        for child in children:
            yield from names_in(child)
    elif kind in TEMPLATES:
        declared = (child for child in children if child.get("name") == name)
        yield from names_in(next(declared), scope)
    elif kind == "UsingDecl":
        if not scope:
            yield name.rpartition("::")[2]
    elif kind in SCOPES:
        if name and kind != "NamespaceDecl":
            yield scope + name
        inside = f"{scope}{name}::" if name not in ("", "onepass") else scope
        is_public = node.get("tagUsed") != "class"
        for child in children:
            if child["kind"] == "AccessSpecDecl":
                is_public = child["access"] == "public"
            elif is_public:
                yield from names_in(child, inside)
    elif name:
        yield scope + name


def declarations(
    clang: str, flags: list[str], headers: list[Path], containing: str
) -> Iterator[Node]:
    """The outermost declarations with that text in their qualified names."""
    dump = subprocess.run(
        [clang, *flags, "-fsyntax-only", "-Xclang", "-ast-dump=json"]
        + ["-Xclang", f"-ast-dump-filter={containing}", "-"],
        input="".join(f'#include "{header}"\n' for header in headers),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    start = dump.find("{")
    while start >= 0:
        node, end = json.JSONDecoder().raw_decode(dump, start)
        yield node
        start = dump.find("{", end)


def declared_names(
    clang: str, flags: list[str], headers: list[Path]
) -> Iterator[Entry]:
    flags = [*flags, *(f"-I{folder}" for folder in ROOT.glob("*/include"))]
    in_cpp = [header for header in headers if header.suffix == ".hpp"]
    for node in declarations(clang, [*flags, "-xc++", "-std=c++20"], in_cpp, "onepass"):
        if node["kind"] != "NamespaceDecl":
            continue
        header = Path(node["loc"]["file"])
        if header.parent.name != "detail":
            yield from (Entry(header.name, name) for name in names_in(node))

    for header in (header for header in headers if header.suffix == ".h"):
        for prefix in ("onepass_", "ONEPASS_"):
            for node in declarations(clang, [*flags, "-xc"], [header], prefix):
                yield from (Entry(header.name, name) for name in names_in(node))


def macros(headers: list[Path]) -> Iterator[Entry]:
    """An include guard has no value, and a helper is undefined again."""
    for header in headers:
        text = header.read_text(encoding="utf-8")
        for name in re.findall(r"^#define (\w+)[ (]", text, re.MULTILINE):
            if f"#undef {name}\n" not in text:
                yield Entry(header.name, name)


def environment_variables() -> Iterator[Entry]:
    for folder in LIBRARY_FOLDERS:
        for source in (ROOT / folder).rglob("*.[ch]pp"):
            for name in re.findall(
                r'"(ONEPASS_\w+)"', source.read_text(encoding="utf-8")
            ):
                yield Entry("Environment variables", name)


def listed_names(page: Path) -> Iterator[Entry]:
    """What stands as code in the first column of a table, with the heading above it."""
    section = ""
    for line in page.read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            section = line.lstrip("# ")
        elif line.startswith("| "):
            cell = line.split(" | ")[0].replace("\\|", "|")
            for code in re.findall("`(.*?)`", cell):
                yield from (Entry(section, name) for name in NAME.findall(code))


def unlisted_options() -> set[str]:
    options = re.findall(
        r"^option\((\w+)", (ROOT / "CMakeLists.txt").read_text(), re.MULTILINE
    )
    pages = (ROOT / "docs/building.md", REFERENCE)
    return set(options) - {entry.name for page in pages for entry in listed_names(page)}


def main(arguments: list[str]) -> int:
    clang = shutil.which("clang-19") or shutil.which("clang")
    if clang is None:
        print("This test needs clang, which ./dev test installs.")
        return 1 if os.environ.get("CI") == "true" else SKIPPED

    headers = sorted(ROOT.glob("*/include/onepass/*.h*"))
    headers += ROOT.glob("data/formats/*/include/onepass/*.hpp")
    if "--without-mpi" in arguments:
        arguments.remove("--without-mpi")
        headers = [header for header in headers if header.name != "mpi.hpp"]

    public = {
        *declared_names(clang, arguments, headers),
        *macros(headers),
        *environment_variables(),
    }
    listed = set(listed_names(REFERENCE))
    faults = [
        f"docs/reference.md lacks `{name}` under '{section}'"
        for section, name in sorted(public - listed)
    ]
    # This also notices a clang whose tree is no longer understood.
    found = {entry.section for entry in public} | {"onepass.hpp"}
    faults += [
        f"no name was found in {each}" for each in headers if each.name not in found
    ]
    faults += [
        f"docs/building.md lacks the option `{name}`" for name in unlisted_options()
    ]
    print("\n".join(faults) or f"All {len(public)} public names are listed.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
