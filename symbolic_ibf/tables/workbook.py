"""Spreadsheet workbooks."""

from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, CellError

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.tables.columns import Request
from symbolic_ibf.tables.grid import HEAD_ROWS, NO_ROWS, Row, find_layout
from symbolic_ibf.tables.table import Table, quoted


def read_workbook(path: Path, request: Request) -> Table:
    """Read the only sheet that is filled, or else the only one with the columns asked for."""
    sheets = _sheets(path)
    if not sheets:
        raise InputError(NO_ROWS)
    fitting = [
        name
        for name, rows in sheets.items()
        if len(sheets) == 1 or any(request.is_met_by(row.cells) for row in rows[:HEAD_ROWS])
    ]
    if len(fitting) != 1:
        raise InputError(
            f"the data may be on any of the sheets {', '.join(map(quoted, fitting or sheets))}; "
            "choose with --column a column that only one of them has, or save that sheet alone"
        )
    rows, place = sheets[fitting[0]], f"sheet {quoted(fitting[0])}"
    with located(place):
        return find_layout(rows[:HEAD_ROWS], request).read(f"{path.name}, {place}", rows)


def _sheets(path: Path) -> dict[str, list[Row]]:
    sheets = {}
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                if sheet.start is not None:
                    texts = [list(map(_text, row)) for row in sheet.iter_rows(preserve_errors=True)]
                    sheets[name] = [Row(number, row) for number, row in enumerate(texts, 1)]
    except CalamineError as error:
        raise InputError(f"this is not a workbook that can be read ({error})") from None
    return sheets


def _text(cell: object) -> str:
    return cell.value if isinstance(cell, CellError) else str(cell)
