"""Text for LaTeX and BibTeX."""

from kernelindex.reports import terminal

# Braces become commands because BibTeX counts even escaped ones.
_SPECIAL = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_"}
    | {
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        '"': r"\textquotedbl{}",
        "[": "{[}",
        "]": "{]}",
        "µ": r"\textmu{}",
        "×": r"\texttimes{}",
        "·": r"\textperiodcentered{}",
    }
)


def escape(text: str) -> str:
    return terminal.escape(text).translate(_SPECIAL)
