"""A workbook's sheet as CSV, made by a process of its own.

Calamine holds a sheet as a full grid with a copy of each shared text, so a small file can ask for
gigabytes, and it aborts when memory runs out. Only a limit on a separate process makes that a refusal.
"""

import csv
import resource
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from causal_tasks.errors import InputError, suggest
from causal_tasks.ingest.limits import MAX_WORKBOOK_MEMORY, check_columns, check_unpacked

REFUSED = 2


def save_sheet(path: Path, sheet: str | None, target: Path, allowed: int) -> Path:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), allowed)
    command = [sys.executable, "-P", "-m", __name__, str(path), sheet or "", str(target), str(allowed)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == REFUSED:
        raise InputError(done.stdout.strip())
    if done.returncode:
        raise InputError(
            f"it cannot be opened within {MAX_WORKBOOK_MEMORY // 10**6} MB of memory, which is the limit. "
            "Delete any stray cells far from the table, or save it as CSV."
        )
    return target


def _chosen(book: CalamineWorkbook, sheet: str) -> str:
    if sheet:
        if sheet not in book.sheet_names:
            raise InputError(f"there is no sheet '{sheet}'. {suggest(sheet, book.sheet_names)}")
        return sheet
    shown = [
        each.name
        for each in book.sheets_metadata
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
    ]
    tables = shown if len(shown) == 1 else [name for name in shown if _holds_table(book, name)]
    if len(tables) != 1:
        raise InputError(
            f"{len(tables)} of its sheets hold a table ({', '.join(tables or shown)}). "
            "Set the source's `sheet`, or save the one you mean as a file of its own."
        )
    return tables[0]


def _holds_table(book: CalamineWorkbook, name: str) -> bool:
    cells = book.get_sheet_by_name(name)
    return min(cells.height, cells.width) > 1


def _convert(path: str, sheet: str, target: Path, allowed: int) -> None:
    book = CalamineWorkbook.from_path(path)
    cells = book.get_sheet_by_name(_chosen(book, sheet))
    check_columns(cells.width)
    check_unpacked(cells.width * cells.height * 8, allowed)
    with target.open("w", encoding="utf-8", newline="") as file:
        writer, size = csv.writer(file, quoting=csv.QUOTE_ALL), 0
        for row in cells.iter_rows() if cells.height else ():
            size += writer.writerow([_written(cell) for cell in row])
            check_unpacked(size, allowed)


def _written(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _main(path: str, sheet: str, target: str, allowed: str) -> int:
    with suppress(ValueError):  # macOS may not allow it.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_WORKBOOK_MEMORY, MAX_WORKBOOK_MEMORY))
    try:
        _convert(path, sheet, Path(target), int(allowed))
    except (InputError, OSError) as error:
        print(error)
    except CalamineError as error:
        if "limit" in str(error):  # Calamine's own, on the size of the grid.
            raise
        print(f"it is damaged, cut short, locked or no workbook ({error}). Save it again as xlsx or CSV.")
    else:
        return 0
    return REFUSED


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
