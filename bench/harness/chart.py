"""Draws the geometric means of a table that the harness printed: `python -m harness.chart < table.md > chart.svg`."""

import html
import re
import sys

LABEL, UNIT, ROW, LONGEST = 190, 110, 22, 4.5


def main() -> None:
    means = re.findall(r"^\| (.+?) \| \*\*total.*\*\*([\d.]+)\*\* \|$", sys.stdin.read(), re.M)
    width, height = LABEL + int(UNIT * LONGEST) + 60, ROW * (len(means) + 2)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif">')
    print('<rect width="100%" height="100%" fill="white"/><g font-size="13">')
    for times, label in ((1, "level"), (2, "2x")):
        x = LABEL + UNIT * times
        print(f'<line x1="{x}" x2="{x}" y1="{ROW}" y2="{height - 10}" stroke="#888" stroke-dasharray="3"/>')
        print(f'<text x="{x}" y="16" text-anchor="middle">{label}</text>')
    for row, (group, mean) in enumerate(means, 1):
        y, length = ROW * row + 4, round(UNIT * min(float(mean), LONGEST))
        colour = "#2a7ab0" if float(mean) >= 1 else "#c8553d"
        print(f'<text x="{LABEL - 8}" y="{y + 12}" text-anchor="end">{html.escape(group)}</text>')
        print(f'<rect x="{LABEL}" y="{y}" width="{length}" height="16" fill="{colour}"/>')
        print(f'<text x="{LABEL + length + 6}" y="{y + 12}">{mean}x</text>')
    print("</g></svg>")


if __name__ == "__main__":
    main()
