"""Joining the rows of tables to files."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

from napari_ultraseminet.errors import UserError
from napari_ultraseminet.imaging import names
from napari_ultraseminet.imaging.layout import Entry
from napari_ultraseminet.imaging.tables import Facts, Split, TableRow, read_table

_HC18_TABLES = {
    "training_set": "training_set_pixel_size_and_HC.csv",
    "test_set": "test_set_pixel_size.csv",
}


@dataclass
class Matches:
    facts: dict[Path, Facts] = field(default_factory=dict)
    unmatched_rows: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def of(self, entry: Entry) -> Facts:
        return self.facts.get(entry.path, Facts())

    def remark_on_unmatched(self, remark: Callable[[str], None]) -> None:
        if rows := self.unmatched_rows:
            remark(f"{len(rows)} table rows match no file, starting with {rows[0]}")

    def in_split(self, entries: list[Entry], split: Split | None) -> list[Entry]:
        """With no split, all of them."""
        chosen = [entry for entry in entries if split in (None, self.of(entry).split)]
        if not chosen:
            raise UserError(f"No table puts any of these files in {split}. Give one that does.")
        return chosen


def match_tables(
    entries: Sequence[Entry],
    tables: Sequence[Path],
    label_column: str | None = None,
    ages: bool = False,
) -> Matches:
    """Facts from `tables`, over those of HC18's own tables where they lie beside the frames."""
    by_stem = defaultdict(list)
    for entry in {entry.path: entry for entry in entries}.values():
        key = names.key(entry.path)
        by_stem[key[-1]].append((key, entry))

    matches = Matches()
    for table in tables:
        rows, ignored = read_table(table, label_column, ages)
        matches.notes += [f"{table.name} has no rows."] * (not rows)
        matches.notes += [f"Ignored in {table.name}: {', '.join(ignored)}."] * bool(ignored)
        for row in rows:
            found = _find(table, row, by_stem)
            if found is None:
                matches.unmatched_rows.append(f"{table.name}, line {row.line}: {row.file}")
                continue
            known = _known(matches.of(found))
            for name, value in _known(row.facts).items():
                if known.setdefault(name, value) != value:
                    raise UserError(
                        f"{table.name}, line {row.line}: {row.file} was already given another "
                        f"{name.partition('_')[0]} ({known[name]}). Keep one value."
                    )
            matches.facts[found.path] = Facts(**known)
    if label_column and all(facts.keep_label is None for facts in matches.facts.values()):
        raise UserError(f"No table gives these files a column named {label_column!r}.")

    for folder in {e.path.parent for e in entries if e.path.parent.name in _HC18_TABLES}:
        table = folder.with_name(_HC18_TABLES[folder.name])
        for row in read_table(table).rows if table.is_file() else []:
            for _, entry in by_stem.get(names.key(Path(row.file))[-1], []):
                if entry.path.parent == folder:
                    matches.facts[entry.path] = replace(row.facts, **_known(matches.of(entry)))
    return matches


def _known(facts: Facts) -> dict:
    return {name: value for name, value in vars(facts).items() if value is not None}


def _find(
    table: Path, row: TableRow, by_stem: dict[str, list[tuple[names.Key, Entry]]]
) -> Entry | None:
    given = PureWindowsPath(re.sub(r"^'(?=[=+@-])", "", row.file))  # takes either kind of slash
    wanted = names.key(given)
    if not wanted:
        return None
    # HC18's two folders use the same file names for different patients.
    others = [f for f, name in _HC18_TABLES.items() if name != table.name]
    barred = others if len(others) < len(_HC18_TABLES) else []
    candidates = [
        (key, entry)
        for key, entry in by_stem.get(wanted[-1], [])
        if entry.path.parent.name not in barred
    ]
    found = [entry for key, entry in candidates if key[-len(wanted) :] == wanted]
    if given.anchor:  # an absolute path, perhaps from another computer
        shared = {entry: _shared_tail(key, wanted) for key, entry in candidates}
        # Every folder within the source must agree: `a/IM1` is not `C:/scans/b/IM1`.
        found = [
            entry
            for entry, count in shared.items()
            if count == max(shared.values()) and count >= len(names.key(Path(entry.name)))
        ]
    for narrow in (
        lambda entry: entry.path.name == given.name,
        lambda entry: entry.path == table.absolute().parent / given.as_posix(),
        lambda entry: entry.name == given.as_posix(),
    ):
        if len(found) > 1:
            found = [entry for entry in found if narrow(entry)] or found
    if len(found) > 1:
        raise UserError(
            f"{table.name}, line {row.line}: {row.file} could be {found[0].path} or "
            f"{found[1].path}. Add the folder to the table's file column."
        )
    return found[0] if found else None


def _shared_tail(a: names.Key, b: names.Key) -> int:
    pairs = list(zip(reversed(a), reversed(b), strict=False))
    return next((at for at, (x, y) in enumerate(pairs) if x != y), len(pairs))
