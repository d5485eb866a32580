"""The least that any reader of a snapshot must do: read its bytes, and undo their snappy."""

import io
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow
import pyarrow.parquet
from measure import timed

# Where it is, its size, and its size when decompressed, which is 0 if it is not compressed.
Block = tuple[int, int, int]


def varint(data: io.BytesIO) -> int:
    byte = data.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 + (varint(data) << 7)


def thrift_numbers(data: io.BytesIO) -> list[int]:
    """Passes one page header, and gives its numbers and booleans in order. None is negative."""
    numbers = []
    while kind := data.read(1)[0] & 0x0F:
        if kind in (1, 2):
            numbers.append(int(kind == 1))
        elif kind in (4, 5, 6):
            numbers.append(varint(data) // 2)
        elif kind == 8:
            data.read(varint(data))
        elif kind == 12:
            numbers += thrift_numbers(data)
    return numbers


def parquet_pages(path: Path) -> Iterator[Block]:
    data, footer = io.BytesIO(path.read_bytes()), pyarrow.parquet.read_metadata(path)
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            start = data.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            while data.tell() < start + chunk.total_compressed_size:
                kind, plain, size, *own = thrift_numbers(data)
                # A page of version 2 begins with its levels as they are, and may be so throughout.
                levels, is_compressed = (own[4] + own[5], own[6]) if kind == 3 else (0, 1)
                yield data.tell() + levels, size - levels, (plain - levels) * is_compressed
                data.seek(size, io.SEEK_CUR)


def orc_chunks(path: Path) -> Iterator[Block]:
    """All between the magic and the postscript is chunks."""
    content = path.read_bytes()
    data, start = io.BytesIO(content), len("ORC")
    while start < len(content) - 1 - content[-1]:
        data.seek(start)
        size, is_plain = divmod(int.from_bytes(data.read(3), "little"), 2)
        yield start + 3, size, 0 if is_plain else varint(data)
        start += 3 + size


def text_blocks(path: Path) -> Iterator[Block]:
    return ((start, 1 << 21, 0) for start in range(0, path.stat().st_size, 1 << 21))


def floor_of(form: str, folder: Path) -> float:
    """Seconds on all cores, with Arrow's snappy. Finding the blocks is not timed."""
    find = {"parquet": parquet_pages, "orc": orc_chunks}.get(form, text_blocks)
    blocks = {path: list(find(path)) for path in folder.glob("part-*")}
    codec = pyarrow.Codec("snappy")

    def read(path: Path) -> None:
        with pyarrow.OSFile(str(path)) as file:
            for start, size, plain in blocks[path]:
                file.seek(start)
                block = file.read_buffer(size)
                if plain:
                    codec.decompress(block, plain)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return timed(lambda: list(pool.map(read, blocks)))
