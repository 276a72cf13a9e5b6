"""Reads a table's columns as people write them: amounts with their signs and separators, and dates in any order."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NamedTuple

from bob.errors import InvalidInput
from bob.language import file_dates
from bob.text import counted, shortened

Mark = Literal[".", ","]
Order = Literal["dmy", "mdy"]

_EXACT_DIGITS = 15
_SAMPLE = 200
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {ord("￥"): ord("¥")}
# Any three capitals would turn INV-1001 into an amount.
_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|AED|ILS|KRW|TRY|RON"
_UNIT = rf"[A-Z]{{0,2}}\$|[€£¥₹₩₪₺₽%]|{_CODES}|kr\.?|zł|Kč|Fr\.|Rs\.?"
_AMOUNT = re.compile(
    rf"'?(?P<before>[-−–+( ]{{0,20}})(?P<prefix>{_UNIT})?(?P<within>[-−–+( ]{{0,20}})"
    r"(?P<digits>[.,]?[0-9]+(?:[.,'’ ][0-9]+)*)(?P<power>[eE][-+]?[0-9]{1,2})?(?:[.,][-–])?"
    rf"\)? ?(?P<suffix>{_UNIT})?\)?(?P<after>[-−])?"
)
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,11})(?:\.([0-9]{1,2}))?")
_WHOLE = r"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{0}'’ ][0-9]{{2}})*(?:[{0}'’ ][0-9]{{3}})+)"
_FORMS: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(rf"({_WHOLE.format(',')})(?:\.([0-9]+))?"),
    ",": re.compile(rf"({_WHOLE.format('.')})(?:,([0-9]+))?"),
}
_NOTHING = re.compile(rf"(?:{_UNIT})? ?[-–—]? ?(?:{_UNIT})?")
_DAY = re.compile(r"[0-9]{1,4}([-/.]) ?[0-9]{1,2}\1 ?[0-9]{1,4}|(?=.*[A-Za-z]{3})(?=.*[0-9]{2})[\w ,./-]{8,30}")
_TIME = re.compile(r"[ T,]{1,5}[0-9]{1,2}:[0-9]{2}.*")
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ORDERS: tuple[Order, ...] = ("dmy", "mdy")


class Amount(NamedTuple):
    """A cell's value if its decimal mark is a point, and if it is a comma. At least one of them fits."""

    with_point: Decimal | None
    with_comma: Decimal | None
    unit: str = ""

    @property
    def mark(self) -> Mark | None:
        return "," if self.with_point is None else "." if self.with_comma is None else None

    def value(self, mark: Mark | None) -> Decimal | None:
        return self.with_comma if (self.mark or mark) == "," else self.with_point


@dataclass
class Column:
    name: str
    kind: Literal["number", "date", "text"]
    values: Sequence[Decimal | str | None]
    unit: str = ""
    is_lossy: bool = False
    """Some cells say more than their values do."""
    warnings: list[str] = field(default_factory=list)


def amount(cell: str) -> Amount | None:
    if _PLAIN.fullmatch(cell):
        return Amount(Decimal(cell), None) if "." in cell else _either_way(cell)
    cell = cell.translate(_FULL_WIDTH)
    if len(cell) > 50 or not (found := _AMOUNT.fullmatch(cell)) or cell.count("(") != cell.count(")"):
        return None
    sign = "-" * bool({*found["before"], *found["within"], found["after"]} & {*"-−–("})
    readings = {}
    for mark, form in _FORMS.items():
        if parts := form.fullmatch(found["digits"]):
            whole = re.sub(r"\D", "", parts[1])
            # A postcode or an account number is no amount.
            if (len(whole) > 1 and whole[0] == "0") or len(whole) > _EXACT_DIGITS:
                return None
            readings[mark] = Decimal(f"{sign}{whole or 0}.{parts[2] or ''}{found['power'] or ''}")
    return Amount(readings.get("."), readings.get(","), found["prefix"] or found["suffix"] or "") if readings else None


def _either_way(number: str) -> Amount:
    return Amount(value := Decimal(number), value)


def _exact(cell: str) -> Amount:
    """Return the amount of a cell that a reader wrote from a number."""
    return _either_way(cell.removesuffix("%"))._replace(unit="%" if cell.endswith("%") else "")


def read(
    names: Sequence[str],
    cells: Sequence[Sequence[str]],
    rows: Sequence[int],
    *,
    mark: Mark | None,
    order: Order | None,
    fractions: Collection[str],
) -> list[Column]:
    """Return each column's values. `rows` numbers the cells, and `mark` and `order` settle what they leave open."""
    amounts = [_amounts(column, fractions) for column in cells]
    marks = [{one.mark for one in found.values() if one.mark} for found in amounts]
    columns = []
    for name, column, found, own in zip(names, cells, amounts, marks, strict=True):
        if found:
            known: set[Mark] = own if len(own) == 1 else {mark} if mark else set().union(*marks)
            columns.append(_numbers(name, column, rows, found, next(iter(known)) if len(known) == 1 else None))
        else:
            columns.append(_dates(name, column, rows, order) or Column(name, "text", [one or None for one in column]))
    return columns


def _amounts(cells: Sequence[str], fractions: Collection[str]) -> dict[str, Amount]:
    """Return the amount of each cell that has one, or nothing if that is under half of those with a digit."""
    counts = Counter(cell for cell in cells if re.search(r"\d", cell))
    found = {cell: one for cell in counts if (one := _exact(cell) if cell in fractions else amount(cell))}
    has_codes = any(re.fullmatch("0[0-9]+|[0-9]{16,}", cell) for cell in counts.keys() - found.keys())
    numbers, words = sum(counts[cell] for cell in found), sum(map(bool, cells)) - counts.total()
    # Words such as "TBC" may outnumber the amounts, unless they are so various that the column is one of names.
    is_text = words > numbers and len(set(cells) - counts.keys()) > len(found) + 1
    return {} if has_codes or is_text or 2 * numbers < counts.total() else found


def _numbers(
    name: str, cells: Sequence[str], rows: Sequence[int], amounts: dict[str, Amount], mark: Mark | None
) -> Column:
    values = {cell: one.value(mark) for cell, one in amounts.items()}
    column = Column(name, "number", [values.get(cell) for cell in cells])
    units = sorted({one.unit for one in amounts.values()})
    column.unit = ", ".join(filter(None, units))
    if len(units) > 1:
        column.is_lossy = True
        listed = ", ".join(unit or "none" for unit in units)
        column.warnings.append(f"“{name}” mixes units ({listed}). Its numbers are not converted.")
    if not mark and (unsure := next((cell for cell, one in amounts.items() if one.value(".") != one.value(",")), "")):
        column.warnings.append(
            f"Nothing shows whether “{name}” has a decimal point or comma. {unsure} is read as {values[unsure]}. "
            "Say so, or set decimal_mark."
        )
    _warn_of_others(column, cells, rows, "number")
    return column


def _dates(name: str, cells: Sequence[str], rows: Sequence[int], order: Order | None) -> Column | None:
    sample = [_TIME.sub("", cell) for cell in cells if cell][:_SAMPLE]
    if 2 * sum(bool(_DAY.fullmatch(day) and (_day(day, "dmy") or _day(day, "mdy"))) for day in sample) <= len(sample):
        return None
    days = {cell: _TIME.sub("", cell) for cell in set(cells) if cell}
    if all(map(_ISO_DAY.fullmatch, days.values())) and {*days} == {*days.values()}:
        return Column(name, "date", [cell or None for cell in cells])
    read = {one: {day: iso for day in set(days.values()) if (iso := _day(day, one))} for one in _ORDERS}
    if not order and len(read["dmy"]) == len(read["mdy"]) and read["dmy"] != read["mdy"]:
        unsure = f"Nothing shows whether “{name}” has the day or month first, so it is text. Ask, or set date_order."
        return Column(name, "text", [cell or None for cell in cells], warnings=[unsure])
    chosen = read[order] if order else max(read.values(), key=len)
    column = Column(name, "date", [chosen.get(days.get(cell, "")) for cell in cells])
    column.is_lossy = {*days} != {*days.values()}
    _warn_of_others(column, cells, rows, "date")
    return column


def _day(text: str, order: Order) -> str | None:
    with suppress(InvalidInput):
        return file_dates.parse_date(text, order).date().isoformat()
    return None


def _warn_of_others(column: Column, cells: Sequence[str], rows: Sequence[int], kind: str) -> None:
    others = [
        f"“{shortened(cell, 40)}” in row {row}"
        for cell, value, row in zip(cells, column.values, rows, strict=True)
        if value is None and not _NOTHING.fullmatch(cell)
    ]
    if others:
        column.is_lossy = True
        column.warnings.append(
            f"“{column.name}” has no {kind} in {counted(len(others), 'cell')}, which the result leaves out: "
            f"{', '.join(others[:3])}{' …' * (len(others) > 3)}. Say so if it matters."
        )
