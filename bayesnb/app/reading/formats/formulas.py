"""Find an xlsx formula that was saved without its value, which would be read as a blank."""

import posixpath
import re
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

_WORKBOOK = "xl/workbook.xml"
_UNCALCULATED = re.compile(
    rb"""(?x) <(?P<prefix>(?:\w+:)?) c (?P<attributes>\s[^>]*)? > \s*
    <(?P=prefix)f\b (?: [^>]*/> | [^>]*> [^<]* </(?P=prefix)f> ) \s*
    (?P<empty> <(?P=prefix)v\s*/> | <(?P=prefix)v></(?P=prefix)v> )? \s* </(?P=prefix)c>"""
)
_FORMULA = re.compile(rb"[<:]f[\s/>]")


def first_uncalculated(packed: IO[bytes], sheet: str) -> str | None:
    """The cell's address, such as A3. Programs that write formulas seldom calculate them."""
    with ZipFile(packed) as archive:
        if _WORKBOOK not in archive.namelist():  # ods or xlsb
            return None
        with archive.open(_member(archive, sheet)) as source:
            text = b""
            while more := source.read(1 << 22):
                text = text[-10_000:] + more
                address = _search(text) if _FORMULA.search(text) else None
                if address:
                    return address
    return None


def _search(text: bytes) -> str | None:
    for found in _UNCALCULATED.finditer(text):
        cell = dict(re.findall(r'(\w+)="(\w+)"', (found["attributes"] or b"").decode()))
        if not (found["empty"] and cell.get("t") == "str"):  # whose value is ""
            return cell.get("r", "?")
    return None


def _member(archive: ZipFile, sheet: str) -> str:
    """The name in the archive of the sheet's XML."""
    entries = ElementTree.fromstring(archive.read(_WORKBOOK)).iterfind(".//{*}sheet")
    entry = next(entry for entry in entries if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(found.attrib["Target"] for found in links if found.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
