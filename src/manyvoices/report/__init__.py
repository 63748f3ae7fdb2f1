"""The HTML report: a section for each track, and the page that joins them."""
