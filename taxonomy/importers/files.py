"""Taxonomy files of three kinds, read into one outline."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from rdflib import RDF, RDFS, SKOS, Graph, Literal

from taxonomy.kinds import IS_A
from taxonomy.models import ROOT
from testgraph.kernel.errors import Refusal
from testgraph.kernel.importing.files import Source, Table, bad_file
from testgraph.kernel.importing.running import Skipped, Unusable
from testgraph.kernel.importing.values import name_in
from testgraph.kernel.limits import MAX_BATCH, MAX_NAME, UNSTORABLE
from testgraph.kernel.text import digest, name_key, predicate_key, shorten

# JSON-LD is left out: its parser fetches the contexts that a file names.
RDF_FORMATS = {
    ".ttl": "turtle",
    ".turtle": "turtle",
    ".nt": "nt",
    ".rdf": "xml",
    ".xml": "xml",
    ".owl": "xml",
    ".skos": "xml",
}
NODE_COLUMNS = {"id": ("id",), "label": ("label", "name")}
EDGE_COLUMNS = {"child": ("child", "source", "narrower"), "parent": ("parent", "target", "broader")}
TREE_RELATIONS = ("", IS_A, "belongs_to", "instance_of", "subclass_of", "broader")
_LEADING_ID = re.compile(r"(\S+://\S+|\d[\w.-]*|\w+(?:[-_.]\w+)*\d)(?:\s+[:-]\s+|\s*\t\s*)(.+)")


@dataclass(slots=True, eq=False)
class Node:
    row: int
    ref: str
    name: str
    aliases: tuple[str, ...] = ()
    description: str = ""
    links: list[tuple[str, "Node", int]] = field(default_factory=list, repr=False)  # relation, target, row


@dataclass
class Outline:
    nodes: dict[str, Node] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, row: int, id: str, name: str, aliases: tuple[str, ...] = (), description: str = "") -> Node:
        name = name_in(name, "name")
        if name_key(name) == ROOT:
            raise Unusable("`.` is the root and cannot name a type")
        if id in self.nodes and name_key(self.nodes[id].name) != name_key(name):
            raise Unusable("its id is on an earlier row with another name")
        # A URI means one thing in every file and language. A plain id, such as 12, does so only with its name.
        ref = digest(id) if "://" in id else digest(id, name_key(name))
        usable = tuple(
            alias.strip()
            for alias in aliases
            if alias.strip() and len(alias) <= MAX_NAME and not UNSTORABLE.search(alias)
        )
        return self.nodes.setdefault(
            id, Node(row, ref, name, usable, shorten(UNSTORABLE.sub("", description).strip(), 2_000))
        )


def read_outline(sources: list[Source], language: str) -> Outline:
    outline, suffix = Outline(), PurePath(sources[0].name).suffix.lower()
    if len(sources) == 1 and suffix in RDF_FORMATS:
        _read_skos(outline, sources[0], RDF_FORMATS[suffix], language)
    elif len(sources) == 1 and suffix in (".json", ".jsonld"):
        raise bad_file("JSON is not a taxonomy format here. Give SKOS as Turtle or RDF/XML.")
    elif (
        len(sources) > 1
        or suffix in (".csv", ".tsv")
        or _table(sources[0], NODE_COLUMNS)
        or _table(sources[0], EDGE_COLUMNS)
    ):
        _read_tables(outline, sources)
    else:
        _read_paths(outline, sources[0])
    if not outline.nodes:
        raise bad_file(f"{sources[0].name} holds no types.")
    return outline


def _table(source: Source, columns: Mapping[str, tuple[str, ...]]) -> Table | None:
    source.first_characters()  # a wrong encoding is reported, not taken for another format
    try:
        return Table(source, columns)
    except Refusal:
        return None


def _read_paths(outline: Outline, source: Source) -> None:
    lines = []
    for row, line in enumerate(source.lines(), 1):
        if (line := line.strip()) and not line.startswith("#"):
            match = _LEADING_ID.fullmatch(line)
            path = match[2] if match else line
            lines.append(
                (
                    row,
                    match[1] if match else "",
                    [step.strip() for step in re.split(r"\s>\s" if " > " in path else ">", path)],
                )
            )
    has_ids = sum(bool(id) for _, id, _ in lines) * 2 > len(lines)

    by_path: dict[tuple[str, ...], list[Node]] = {}
    listed = []
    for row, id, steps in lines:
        try:
            if has_ids and not id and len(steps) == 1:
                raise Unusable("a title or a note, without the id that other lines have")
            if len(steps) > MAX_BATCH or ROOT in steps[1:]:
                raise Unusable(f"the path has over {MAX_BATCH} steps, or `.` as a step")
            steps = [
                name_in(step, "name in the path") for step in (steps[1:] if steps[1:] and steps[0] == ROOT else steps)
            ]
            keys = tuple(map(name_key, steps))
            node = outline.add(row, id or digest(keys), steps[-1])
            by_path.setdefault(keys, []).append(node)
            listed.append((node, steps, keys))
        except Unusable as problem:
            outline.skipped.append(Skipped(row, str(problem)))
    for node, steps, keys in listed:
        for length in range(len(steps) - 1, 0, -1):
            # Two types can have one path. The parent is then the nearer one above.
            known = by_path.get(keys[:length])
            parent = next((n for n in reversed(known) if n.row < node.row), known[0]) if known else None
            parent = parent or outline.add(node.row, digest(keys[:length]), steps[length - 1])
            node.links.append((IS_A, parent, node.row))
            if known:
                break
            by_path[keys[:length]], node = [parent], parent


def _read_tables(outline: Outline, sources: list[Source]) -> None:
    node_tables = [table for source in sources if (table := _table(source, NODE_COLUMNS))]
    edge_tables = [
        Table(s, EDGE_COLUMNS, "A file of nodes needs id and label.") for s in sources if not _table(s, NODE_COLUMNS)
    ]
    edges = []
    for table in node_tables:
        label, synonyms = table.find(NODE_COLUMNS["label"]) or "", table.find(("synonyms", "aliases")) or ""
        about, parent = table.find(("definition", "description")) or "", table.find(("parent", "parent id")) or ""
        for row, cells in _rows(outline, table):
            try:
                id = name_in(cells["id"], "id")
                outline.add(row, id, cells[label], tuple(cells.get(synonyms, "").split("|")), cells.get(about, ""))
                edges += [(row, id, "", cells[parent].strip())] if cells.get(parent, "").strip() else []
            except Unusable as problem:
                outline.skipped.append(Skipped(row, str(problem)))
    for table in edge_tables:
        child, parent = (table.find(names) or "" for names in EDGE_COLUMNS.values())
        edges += [
            (row, c[child].strip(), predicate_key(c.get("relation", "")), c[parent].strip())
            for row, c in _rows(outline, table)
        ]

    for row, child, relation, parent in edges:
        try:
            if not node_tables:  # the edges name their ends
                ends = [outline.add(row, name_key(name), name) for name in (child, parent)]
            elif child in outline.nodes and parent in outline.nodes:
                ends = [outline.nodes[child], outline.nodes[parent]]
            else:
                raise Unusable("an edge names an id that is not among the nodes")
            if relation == "same_as":
                raise Unusable("a file cannot merge types; use the synonyms column")
            ends[0].links.append((IS_A if relation in TREE_RELATIONS else name_in(relation, "relation"), ends[1], row))
        except Unusable as problem:
            outline.skipped.append(Skipped(row, str(problem)))


def _rows(outline: Outline, table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    for found in table.rows():
        if isinstance(found, Skipped):
            outline.skipped.append(found)
        else:
            yield found


def _read_skos(outline: Outline, source: Source, rdf_format: str, language: str) -> None:
    text = source.whole().lstrip()
    try:
        graph = Graph().parse(data=text, format=rdf_format, publicID="https://taxonomy.invalid/")
    except Exception as error:  # each of rdflib's parsers raises its own kinds
        raise bad_file(
            f"{source.name} is not valid {rdf_format}: {shorten(' '.join(str(error).split()), 200)}."
        ) from None

    def texts(concept: object, *properties: object) -> list[str]:
        found = [value for one in properties for value in graph.objects(concept, one) if isinstance(value, Literal)]  # type: ignore[arg-type]
        order = {language: 0, None: 1, "en": 2}
        return [
            str(value)
            for value in sorted(
                found, key=lambda v: (order.get(v.language and v.language.split("-")[0], 3), v.language or "", str(v))
            )
        ]

    for concept in sorted(set(graph.subjects(RDF.type, SKOS.Concept)), key=str):
        labels, notes = (
            texts(concept, SKOS.prefLabel) or texts(concept, RDFS.label),
            texts(concept, SKOS.definition, SKOS.scopeNote),
        )
        try:
            aliases = (*labels[1:], *texts(concept, SKOS.altLabel, SKOS.hiddenLabel))
            outline.add(0, str(concept), next(iter(labels), ""), aliases, next(iter(notes), ""))
        except Unusable as problem:
            outline.skipped.append(Skipped(0, f"a concept with {problem}"))
    broader = {(str(child), str(parent)) for child, parent in graph.subject_objects(SKOS.broader)}
    narrower = {(str(child), str(parent)) for parent, child in graph.subject_objects(SKOS.narrower)}
    for child, parent in sorted(broader | narrower):
        if child in outline.nodes and parent in outline.nodes:
            outline.nodes[child].links.append((IS_A, outline.nodes[parent], 0))
        elif child in outline.nodes:
            outline.skipped.append(Skipped(0, "a broader link to a concept that the file does not define"))
