"""Loading a file of delimited text, and finding its delimiter and its header."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import TrackMinerError
from ..timestamps.text_columns import format_raw_value
from .headers import MAX_INSPECTED_ROWS, Header, find_header

_DELIMITERS = "\t;|,"
"""The delimiters that are tried. The comma is last, because it also occurs within numbers."""
_INSPECTED_UTF16_BYTES = 12
"""UTF-16 text that was decoded as UTF-8 has a NUL within this many bytes."""
_INSPECTED_BYTES = 100_000
"""The length of the text in which the header is sought. It is below the csv module's field limit."""


@dataclass(frozen=True)
class DelimitedFile:
    """A CSV file in memory."""

    content: bytes
    """The rows after the header, as UTF-8."""
    delimiter: str
    """The character between fields."""
    header: list[str]
    """The column names; empty if the file is."""
    has_padding: bool
    """Whether a space follows each delimiter of the header, and so is no part of the values."""

    @classmethod
    def from_path(cls, path: Path, delimiter: str = "", encoding: str = "") -> DelimitedFile:
        """Load `path`, which may be gzipped. Bytes that are invalid in `encoding` become U+FFFD.

        An empty `delimiter` is detected, and an empty `encoding` is UTF-8.
        """
        try:
            content = path.read_bytes()
            if path.suffix.lower() == ".gz":
                content = gzip.decompress(content)
            if encoding or not content.isascii():
                content = content.decode(encoding or "utf-8", errors="replace").encode()
        except (OSError, EOFError, LookupError, zlib.error) as error:
            raise TrackMinerError("{reason}", reason=error) from None
        content = content.removeprefix("\ufeff".encode())
        if b"\0" in content[:_INSPECTED_UTF16_BYTES]:
            raise TrackMinerError(
                "It is not UTF-8 text. Save it as UTF-8, or set `encoding`, for example to utf-16."
            )
        lines = content[:_INSPECTED_BYTES].splitlines(keepends=True)
        candidates = delimiter or [
            candidate
            for candidate in _DELIMITERS
            if candidate.encode() in content[:_INSPECTED_BYTES]
        ]
        headers = {
            candidate: _find_text_header(lines, candidate) for candidate in candidates or ","
        }
        delimiter = max(headers, key=lambda candidate: headers[candidate][0].score)
        header, line_count = headers[delimiter]
        content = content[sum(map(len, lines[:line_count])) :]
        if b'"' in content:
            content = b"".join(_clear_unclosed_fields(content, delimiter))
        header_line = lines[line_count - 1] if line_count else b""
        padded_count = header_line.count(f"{delimiter} ".encode())
        return cls(content, delimiter, header.names, padded_count >= max(len(header.names) - 1, 1))

    def split_rows(self, text: str) -> Iterator[list[str]]:
        """Yield the fields of each record in `text`, which is a part of the file."""
        lines = io.StringIO(text, newline="")
        try:
            yield from csv.reader(
                lines, delimiter=self.delimiter, skipinitialspace=self.has_padding
            )
        except csv.Error as error:
            raise TrackMinerError("{reason}", reason=error) from None


def count_intact_cells(cells: list[str], header_length: int) -> int:
    """Return how many leading `cells` of a row can be trusted, given the number of column names.

    The last cell of a short row may be truncated. Surplus values may have displaced any cell.
    """
    if len(cells) < header_length:
        return len(cells) - 1
    return 0 if "".join(cells[header_length:]).strip() else header_length


def validate_delimiter(delimiter: str) -> None:
    """Raise an error unless `delimiter` is empty or can separate the fields of a CSV file."""
    if delimiter and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
        raise TrackMinerError(
            "`delimiter` must be one ASCII character, such as ',', ';' or a tab, not {value}.",
            value=repr(delimiter),
        )


def validate_decoded_ids(labels: Iterable[object]) -> None:
    """Raise an error for an id with undecodable bytes, since distinct ids could become one object."""
    for label in labels:
        if "\N{REPLACEMENT CHARACTER}" in str(label):
            raise TrackMinerError(
                "The id '{value}' is not valid UTF-8. Save the file as UTF-8, or set `encoding`, "
                "for example to cp1252.",
                value=format_raw_value(label),
            )


def _find_text_header(lines: list[bytes], delimiter: str) -> tuple[Header, int]:
    """Return the header of `lines` when split at `delimiter`, and the number of lines up to its end."""
    texts = (line.decode(errors="replace") for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    rows = []
    line_counts = [0]
    for row in islice(reader, MAX_INSPECTED_ROWS):
        rows.append(row)
        line_counts.append(reader.line_num)
    header = find_header(rows)
    return header, line_counts[header.data_start]


def _clear_unclosed_fields(content: bytes, delimiter: str) -> Iterator[memoryview | bytes]:
    """Yield `content`, with an empty field for each quoted one that a truncated line leaves open.

    Such a field would absorb the following lines. A field that really spans lines is recognised by
    its closing quote, which a delimiter or a line end follows.
    """
    boundary = re.escape(delimiter) + r"\r\n"
    multiline_field = rf'"(?:[^"]++|"")*+"(?![^{boundary}])'
    single_line_field = r'"(?:[^"\r\n]++|"")*+"'
    literal_quote = rf'(?<=[^{boundary}])"'
    valid_text = rf'(?:[^"]++|{literal_quote}|{single_line_field}|{multiline_field})*+'
    for match in re.finditer(rf"({valid_text})[^\r\n]*".encode(), content):
        yield memoryview(content)[match.start() : match.end(1)]
        if match.end(1) < match.end():
            yield b'""'
