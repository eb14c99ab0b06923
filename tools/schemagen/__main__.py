"""`nox -s schemas` runs this."""

from pathlib import Path

from schemagen.render import render_all

for name, text in render_all().items():
    (Path(__file__).parents[2] / "schemas" / name).write_text(text, encoding="utf-8")
