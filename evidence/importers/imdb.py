"""IMDb's export of a person's ratings. They are out of ten, and have no words."""

from collections.abc import Iterator

from evidence.importers.base import Entries, GraphImporter, entries_from
from evidence.importers.items import SAME_REFERENCE, Review, title
from evidence.importers.options import Options
from evidence.importers.rated import left_out, listed_in, original_of, rated
from testgraph.kernel.importing.ratings import Ratings
from testgraph.kernel.importing.running import Unusable
from testgraph.kernel.importing.tables import Cells, Table
from testgraph.kernel.importing.values import Dates, Numbers, fact_in, is_filled, name_in, optional_name, whole_number
from testgraph.kernel.text import unspaced_key

IMDB_COLUMNS = {"const": ["const"], "title": ["title"], "your rating": ["your rating", "you rated"]}
# Older files write `tvSeries`, and newer ones `TV Series`. Whatever else is listed is a film.
TYPES = {
    **dict.fromkeys(("tvseries", "tvminiseries", "miniseries"), "TV series"),
    "tvepisode": "TV episode",
    "videogame": "video game",
    "musicvideo": "music video",
    "podcastseries": "podcast",
    "podcastepisode": "podcast episode",
}
FACTS = {
    "year": "year",
    "runtime_(mins)": "runtime_minutes",
    "directors": "director",
    "original_title": "original_title",
}
READ = ("const", "title", "your_rating", "you_rated", "date_rated", "created", "title_type", "genres", *FACTS)


class ImdbImporter(GraphImporter):
    name, source, format = "import_reviews", "IMDb", "an IMDb export"
    is_export = True

    def __init__(self, table: Table, options: Options) -> None:
        super().__init__()
        self.table, self.options, self.numbers = table, options, Numbers(())
        self.date_column = table.find(("date rated", "created")) or ""
        self.notes = [
            table.how_read(),
            "Ratings out of 10 are halved, and the original is kept.",
            *left_out(table.headers, READ),
        ]

    def entries(self) -> Entries:
        self.dates = Dates(self.table.column(self.date_column), self.options.date_order)
        return entries_from(self.table.rows(), self._reviews)

    def _reviews(self, cells: Cells) -> Iterator[Review]:
        if (rating := Ratings(scale=10).read(cells.get("your_rating") or cells.get("you_rated"))) is None:
            raise Unusable("not rated")
        id, name = name_in(cells["const"], "Const")[:100], name_in(cells["title"], "Title")
        facts = {fact: self.numbers.read(cells[key]) for key, fact in FACTS.items() if is_filled(cells.get(key))}
        if str(facts.get("original_title")) == name:
            del facts["original_title"]
        if genres := listed_in(cells.get("genres", "")):
            facts["genres"] = fact_in(genres)
        said = rated(
            title(name, optional_name(whole_number(cells.get("year")), "Year"), imdb=id),
            "",
            rating,
            wordless=f"Rated {rating} on IMDb.",
            date=self.dates.read(cells.get(self.date_column)),
            facts=facts,
            source="IMDb ratings export",
            source_ref=f"imdb:{id}",
        )
        yield Review(
            said, TYPES.get(unspaced_key(cells.get("title_type", "")), "film"), original_of(rating), SAME_REFERENCE
        )
