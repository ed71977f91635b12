"""The map of an analysis as inline SVG, one row a node so that it fits a phone."""

from html import escape
from textwrap import wrap

from causal_tasks.narrate.maps import RATING, Edge, SignedMap, nodes_of
from causal_tasks.narrate.sentences import figure

WIDTH, ROW, BOX = 360, 48, 38
LEFT, RIGHT, SINK = 44, 190, 300
LABEL_CHARACTERS = 20
INK, QUIET, TINT = "#1c2329", "#59636c", "#f3f5f7"
# Blue and vermilion from Okabe and Ito's palette. The sign is always written too.
COLOURS = {1: "#0072b2", -1: "#d55e00", 0: QUIET}
_KEY = ("Arrow: an estimated effect. Grey: no clear sign.", "Dashes: goes with, and may not be a cause.")
_DASHES = f'stroke="{QUIET}" stroke-width="1.3" stroke-dasharray="4 3" fill="none"'


def draw(signed: SignedMap) -> str:
    """Only a cause has an arrowhead. Links that do not end at the rating arc down the left side."""
    nodes = [node for node in nodes_of(signed.edges) if node != RATING]
    if not nodes:
        return ""
    rows = {node: ROW * row + ROW // 2 for row, node in enumerate(nodes)}
    height = ROW * len(nodes)
    parts = [
        _to_rating(edge, rows[edge.source])
        if edge.target == RATING
        else _arc(edge, rows[edge.source], rows[edge.target], height)
        for edge in signed.edges
    ]
    parts += [_node(node, y) for node, y in rows.items()]
    parts.append(
        f'<rect x="{SINK}" y="5" width="{WIDTH - SINK}" height="{height - 10}" rx="6" fill="{INK}"/>'
    )
    parts.append(_text("Rating", (SINK + WIDTH) // 2, height // 2 + 4, "#fff"))
    parts += [_text(line, WIDTH // 2, height + 18 * row, QUIET) for row, line in enumerate(_KEY, 1)]
    return (
        f'<svg class="map" role="img" aria-label="The causal map" viewBox="0 0 {WIDTH} {height + 44}" '
        f'style="width:100%;max-width:28rem;height:auto">{"".join(parts)}</svg>'
    )


def _node(name: str, y: int) -> str:
    lines = wrap(name, LABEL_CHARACTERS, max_lines=2, placeholder="…")
    texts = (
        _text(line, (LEFT + RIGHT) // 2, y + 11 - 7 * len(lines) + 14 * row, INK)
        for row, line in enumerate(lines)
    )
    box = f'<rect x="{LEFT}" y="{y - BOX // 2}" width="{RIGHT - LEFT}" height="{BOX}" rx="6" fill="{TINT}"/>'
    return f"<g><title>{escape(name)}</title>{box}{''.join(texts)}</g>"


def _to_rating(edge: Edge, y: int) -> str:
    colour = COLOURS[edge.sign] if edge.kind == "cause" else QUIET
    label = _text(_label(edge), (RIGHT + SINK) // 2 - 3, y - 7, colour)
    if edge.kind == "association":
        return f'<path d="M{RIGHT} {y}H{SINK}" {_DASHES}/>{label}'
    line = f'<path d="M{RIGHT} {y}H{SINK - 9}" stroke="{colour}" stroke-width="{2.5 if edge.sign else 1}"/>'
    head = f'<polygon points="{SINK - 10},{y - 5} {SINK},{y} {SINK - 10},{y + 5}" fill="{colour}"/>'
    return line + head + label


def _arc(edge: Edge, start: int, end: int, height: int) -> str:
    x = LEFT - 14 - 42 * abs(start - end) // height
    title = escape(f"{edge.source} {_label(edge)}: {edge.target}")
    curve = f"M{LEFT} {start}C{x} {start} {x} {end} {LEFT} {end}"
    return f'<path d="{curve}" {_DASHES}><title>{title}</title></path>'


def _label(edge: Edge) -> str:
    if edge.sign == 0:
        return "unclear"
    if edge.kind == "association":
        return "goes with higher" if edge.sign > 0 else "goes with lower"
    if edge.size is None:
        return "raises" if edge.sign > 0 else "lowers"
    return f"{'+' * (edge.size > 0)}{figure(edge.size)} {edge.unit}"


def _text(words: str, x: int, y: int, colour: str) -> str:
    style = f"fill:{colour};font-size:12px;text-anchor:middle"
    return f'<text x="{x}" y="{y}" style="{style}">{escape(words)}</text>'
