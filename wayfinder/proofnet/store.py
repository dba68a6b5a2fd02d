"""Packed modules in a SQLite file: the bundled one, which is only read, or the one in the user's cache."""

import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.proofnet.anchors import key_of
from wayfinder.proofnet.packed import COLUMNS, PackedModule, Packer

FORMAT = 1
VERSIONS_KEPT = 3  # of one module, so that switching branches does not index it again
SCHEMA = Path(__file__).with_name("schema.sql")


class Store:
    """Any method may raise `sqlite3.Error`, when the file is damaged or the disk is full."""

    def __init__(self, path: Path, writable: bool = False) -> None:
        mode = "mode=rwc" if writable else "immutable=1"
        self._database = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True, timeout=60)
        try:
            if writable and not self._version():
                self._create()
            if (version := self._version()) != FORMAT:
                raise WayfinderError(
                    f"{path} is a proof network of format {version}, and this Wayfinder reads format {FORMAT}.",
                    "Delete it if it is in the cache; otherwise reinstall Wayfinder.",
                )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def contents(self) -> dict[str, str]:
        """The content of each module that is here."""
        return dict(self._database.execute("SELECT module, content FROM shelves"))

    def get(self, module: str, content: str) -> PackedModule | None:
        """None also for a module that fails its checksum: SQLite does not notice damage inside a value."""
        query = f"SELECT checksum, names, {', '.join(COLUMNS)} FROM shelves WHERE module = ? AND content = ?"
        if not (row := self._database.execute(query, (module, content)).fetchone()):
            return None
        checksum, names, *columns = row
        packed = PackedModule(module, names, dict(zip(COLUMNS, columns, strict=True)))
        typed = isinstance(names, str) and all(isinstance(column, bytes) for column in columns)
        return packed if typed and packed.checksum == checksum else None

    def put(self, packed_modules: Sequence[tuple[str, PackedModule]], packer: Packer) -> int:
        """Stores modules by their content, all or none, with the labels new to `packer`. Gives how many it stored."""
        fields = ("module", "content", "checksum", "names", *COLUMNS)
        insert = f"INSERT OR REPLACE INTO shelves ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})"
        older = "SELECT id FROM shelves WHERE module = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        with self._database as database:
            for content, packed in packed_modules:
                database.execute(
                    insert, (packed.module, content, packed.checksum, packed.names, *packed.columns.values())
                )
                database.execute(f"DELETE FROM shelves WHERE id IN ({older})", (packed.module, VERSIONS_KEPT))
            for number, (kind, labels) in enumerate(packer.labels.items()):
                keys = sorted((key_of(label), label) for label in labels)
                rows = [(kind, key.to_bytes(4, "little"), 4 * key + number, label) for key, label in keys]
                database.executemany("INSERT OR IGNORE INTO dictionary VALUES (?, ?, ?, ?)", rows)
                labels.clear()
        return len(packed_modules)

    def stamps(self) -> dict[tuple[str, str], str]:
        """The content last seen at each path and stamp."""
        return {(path, stamp): content for path, stamp, content in self._database.execute("SELECT * FROM stamps")}

    def put_stamps(self, stamps: Mapping[tuple[str, str], str]) -> None:
        with self._database as database:
            rows = [(*seen, content) for seen, content in stamps.items()]
            database.executemany("INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)", rows)

    def compact(self) -> None:
        self._database.execute("VACUUM")

    def _version(self) -> int:
        return self._database.execute("PRAGMA user_version").fetchone()[0]

    def _create(self) -> None:
        # Another run may be creating it at this moment.
        schema = SCHEMA.read_text(encoding="utf-8")
        self._database.executescript(f"BEGIN IMMEDIATE;\n{schema}\nPRAGMA user_version = {FORMAT};\nCOMMIT;")
