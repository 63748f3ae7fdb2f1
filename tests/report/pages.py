"""A page as a tree."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

VOID = {"meta", "br", "input"}


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, dict(attrs))
        if tag in VOID:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag, f"line {self.getpos()[0]} closes the wrong element"

    def handle_data(self, data):
        self.tree.data(data)


def parsed(file):
    parser = _Parser()
    parser.feed(file.read_text(encoding="utf-8"))
    return parser.tree.close()


def text(element):
    return " ".join("".join(element.itertext()).split())


def cells(table):
    """Each row below the head, without its empty cells."""
    head = table.findall("thead/tr")
    rows = (row for row in table.iter("tr") if row not in head)
    return [[text(cell) for cell in row if text(cell)] for row in rows]


def section(page, track):
    return page.find(f".//section[@id='{track}']")
