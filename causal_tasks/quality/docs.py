"""Data Docs that work offline."""

from bs4 import BeautifulSoup

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Data Docs</title>
<style>
body { max-width: 60rem; margin: auto; padding: 1rem; font: 15px/1.5 system-ui, sans-serif; }
h4, h5, h6 { margin: 1.2rem 0 .2rem; font-size: 1rem; }
table { width: 100%; margin-bottom: 1rem; border-collapse: collapse; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #dde2e6; text-align: left; vertical-align: top; }
.badge { padding: 0 .3rem; border-radius: 3px; background: #eef1f3; }
.text-success::before { content: "pass "; color: #0072b2; font-weight: 700; }
.text-danger::before { content: "FAIL "; color: #a84300; font-weight: 700; }
</style>"""
_KEPT_TAGS = "div span p b strong i ul li table thead tbody tr th td br h1 h2 h3 h4 h5 h6"


def offline_page(pages: list[str]) -> str:
    """The library's pages as one, with only their text and tables.

    As rendered, they load scripts and a logo from other hosts, and they quote cells from the reviews.
    """
    sections, kept_tags = [], _KEPT_TAGS.split()
    for page in pages:
        for section in BeautifulSoup(page, "html.parser").select(".ge-section"):
            for tag in section.select("script, style, .collapse, [data-toggle=collapse]"):
                tag.decompose()
            for tag in [section, *section.find_all(True)]:
                tag.attrs = {name: value for name, value in tag.attrs.items() if name == "class"}
                if tag.name not in kept_tags:
                    tag.unwrap()
            sections.append(str(section))
    return _HEAD + "\n".join(sections)
