import pytest

from woodduck.settings.reading import ReadingSettings
from woodduck.sources import Reading, read_new_rows, read_source
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, create_schema


class Reader:
    """Reads text as a file, or any other input as it is, into one scratch warehouse."""

    def __init__(self, db, folder):
        self.db = db
        self.folder = folder

    def file(self, content, name="table.csv"):
        if not isinstance(content, str | bytes):
            return content
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def __call__(self, content, *, name="table.csv", target=None, **settings):
        """Return the values of each column of `source`."""
        self.db.run("drop table if exists source; delete from skipped_lines")
        data = self.file(content, name)
        self.reading = read_source(self.db, data, ReadingSettings(**settings), target=target)
        return self.source()

    def source(self):
        return self._values("source", {name: identifier(name) for name in self.reading.types})

    def new(self, content, *, name="new.csv", **settings):
        """Return the typed values of new rows, read as a later process would."""
        stored = Reading.from_json(self.reading.to_json())
        data = self.file(content, name)
        self.rows = read_new_rows(self.db, data, stored, ReadingSettings(**settings))
        return self._values(self.rows.relation, self.rows.typed)

    @property
    def skipped(self):
        return self.db.rows("select first_line, reason from skipped_lines order by first_line")

    @property
    def messages(self):
        return " ".join(finding.message for finding in self.reading.findings)

    def _values(self, relation, columns):
        rows = self.db.rows(f"select _row, {', '.join(columns.values())} from {relation}")
        assert [row[0] for row in rows] == list(range(len(rows)))
        return {name: [row[n] for row in rows] for n, name in enumerate(columns, 1)}


@pytest.fixture(scope="module")
def scratch_db():
    with Database() as db:
        create_schema(db)
        yield db


@pytest.fixture
def read(scratch_db, tmp_path):
    return Reader(scratch_db, tmp_path)
