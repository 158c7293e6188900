"""Blocks as Markdown, CSV, LaTeX and HTML."""

import base64
import csv
import html
import io
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from tabulate import tabulate

from knnlab import escape
from knnlab.reports.document import Block, Heading, Picture, Table


def _spans(groups: list[str]) -> list[tuple[str, int]]:
    return [(name, len(list(run))) for name, run in groupby(groups)]


def _alignment(table: Table) -> list[str]:
    return [table.side(column) for column in range(len(table.headers))]


def table_csv(table: Table) -> str:
    text = io.StringIO()
    rows = [table.flat_headers, *table.rows]
    csv.writer(text, lineterminator="\n").writerows(map(escape.spreadsheet, row) for row in rows)
    return text.getvalue()


def table_markdown(table: Table) -> str:
    headers, *rows = (
        [escape.markdown(cell) for cell in row] for row in [table.flat_headers, *table.rows]
    )
    return tabulate(rows, headers, "pipe", disable_numparse=True, colalign=_alignment(table)) + "\n"


def table_latex(table: Table) -> str:
    """A booktabs `tabular`, with no float around it."""

    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    def cell(text: str) -> str:
        marked = re.fullmatch(r"([\d. ±]+)\*", text)
        return escape.latex(marked[1]) + r"\rlap{$^{*}$}" if marked else escape.latex(text)

    lines = [rf"\begin{{tabular}}{{{''.join(side[0] for side in _alignment(table))}}}", r"\toprule"]
    if table.groups:
        spans, rules, column = _spans(table.groups), [], 1
        for name, width in spans:
            if name:
                rules.append(rf"\cmidrule(lr){{{column}-{column + width - 1}}}")
            column += width
        lines += [
            line(rf"\multicolumn{{{width}}}{{c}}{{{escape.latex(name)}}}" for name, width in spans),
            " ".join(rules),
        ]
    lines += [
        line(map(escape.latex, table.headers)),
        r"\midrule",
        *(line(map(cell, row)) for row in table.rows),
        r"\bottomrule",
    ]
    lines += [
        rf"\multicolumn{{{len(table.headers)}}}{{l}}{{\footnotesize {escape.latex(note)}}} \\"
        for note in table.notes
    ]
    return "\n".join([f"% {escape.printable(table.title)}", *lines, r"\end{tabular}", ""])


def _paragraph(text: str) -> str:
    """Markdown text that cannot start a list or a rule."""
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", escape.markdown(text))


def page_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {escape.markdown(block.text)}")
        elif isinstance(block, Table):
            parts += [f"**{escape.markdown(block.title)}**", table_markdown(block).rstrip()]
            if block.notes:
                parts.append(_paragraph(" ".join(block.notes)))
        elif isinstance(block, Picture):
            parts += [
                f"![{escape.markdown(block.caption)}]({quote(block.path)}.png)",
                _paragraph(block.caption),
            ]
        else:
            parts.append(_paragraph(block))
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    return html.escape(escape.printable(text))


def _table_html(table: Table) -> str:
    def row(tag: str, cells: list[str]) -> str:
        classes = (' class="words"' if i in table.words else "" for i in range(len(cells)))
        tags = (f"<{tag}{c}>{_text(x)}</{tag}>" for c, x in zip(classes, cells, strict=True))
        return f"<tr>{''.join(tags)}</tr>\n"

    groups = "".join(
        f'<th class="group" colspan="{n}">{_text(name)}</th>' for name, n in _spans(table.groups)
    )
    head = (f"<tr>{groups}</tr>" if groups else "") + row("th", table.headers)
    body = "".join(row("td", cells) for cells in table.rows)
    notes = f'<p class="note">{_text(" ".join(table.notes))}</p>' if table.notes else ""
    return (
        f'<figure><figcaption>{_text(table.title)}</figcaption>\n<div class="scroll" tabindex="0">'
        f"<table><thead>{head}</thead><tbody>\n{body}</tbody></table></div>{notes}</figure>"
    )


def page_html(title: str, blocks: Iterable[Block]) -> str:
    """One page that needs no other file, and runs no script."""
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"<h{block.level}>{_text(block.text)}</h{block.level}>")
        elif isinstance(block, Table):
            parts.append(_table_html(block))
        elif isinstance(block, Picture):
            source = "data:image/png;base64," + base64.b64encode(block.png).decode()
            caption = _text(block.caption)
            parts.append(f'<figure><img alt="{caption}" src="{source}">')
            parts.append(f'<p class="note">{caption}</p></figure>')
        else:
            parts.append(f"<p>{_text(block)}</p>")
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    )
    body = "\n".join(parts)
    return (
        f'<!doctype html>\n<html lang="en"><head>{head}<title>{_text(title)}</title>\n'
        f"<style>\n{style}</style></head>\n<body><main>\n{body}\n</main></body></html>\n"
    )
