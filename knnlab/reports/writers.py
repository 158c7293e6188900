"""Blocks as Markdown, CSV and HTML."""

import base64
import csv
import html
import io
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from tabulate import tabulate

from knnlab import escape
from knnlab.reports.document import Block, Bullets, Heading, Lead, Picture, Table


def table_csv(table: Table) -> str:
    text = io.StringIO()
    rows = [table.flat_headers, *table.rows[: len(table.rows) - table.totals]]
    csv.writer(text, lineterminator="\n").writerows(map(escape.spreadsheet, row) for row in rows)
    return text.getvalue()


def table_markdown(table: Table) -> str:
    headers = [escape.markdown(header) for header in table.flat_headers]
    rows = [[escape.markdown(cell) for cell in row] for row in table.rows]
    for row, column in table.bold:
        rows[row][column] = f"**{rows[row][column]}**"
    sides = [table.side(column) for column in range(len(headers))]
    return tabulate(rows, headers, "pipe", disable_numparse=True, colalign=sides) + "\n"


def _paragraph(text: str) -> str:
    """Markdown text that cannot start a list or a rule."""
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", escape.markdown(text))


def page_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {escape.markdown(block.text)}")
        elif isinstance(block, Lead):
            parts.append(f"**{block.name}** {escape.markdown(block.text)}")
        elif isinstance(block, Bullets):
            parts.append("\n".join(f"- {_paragraph(item)}" for item in block.items))
        elif isinstance(block, Table):
            parts += [f"**{escape.markdown(block.title)}**", table_markdown(block).rstrip()]
            if block.notes:
                parts.append(_paragraph(" ".join(block.notes)))
        elif isinstance(block, Picture):
            parts.append(f"![{escape.markdown(block.caption)}]({quote(block.path)}.png)")
            parts.append(_paragraph(block.caption))
        else:
            parts.append(_paragraph(block))
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    return html.escape(escape.printable(text))


def _table_html(table: Table) -> str:
    def cell(tag: str, text: str, row: int, column: int) -> str:
        opening = f'{tag} class="words"' if column in table.words else tag
        if (row, column) in table.bold:
            return f"<{opening}><strong>{_text(text)}</strong></{tag}>"
        return f"<{opening}>{_text(text)}</{tag}>"

    def line(tag: str, texts: list[str], row: int) -> str:
        opening = '<tr class="total">' if row == len(table.rows) - table.totals else "<tr>"
        cells = "".join(cell(tag, text, row, column) for column, text in enumerate(texts))
        return f"{opening}{cells}</tr>\n"

    head = line("th", table.headers, -1)
    if table.groups:
        groups = "".join(
            f'<th class="group" colspan="{len(strip)}">{_text(table.groups[strip[0]])}</th>'
            for strip in table.strips(range(len(table.headers)))
        )
        head = f"<tr>{groups}</tr>{head}"
    body = "".join(line("td", texts, row) for row, texts in enumerate(table.rows))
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
        elif isinstance(block, Lead):
            parts.append(f'<p class="lead"><strong>{block.name}</strong> {_text(block.text)}</p>')
        elif isinstance(block, Bullets):
            parts.append(f"<ul>{''.join(f'<li>{_text(item)}</li>' for item in block.items)}</ul>")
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
