"""Axis expressions: whole-number arithmetic over other axes, with nothing run and no blow-up."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache

_FORM = re.compile(r"[A-Za-z0-9_+\-*%/() ]{1,200}")
_LARGEST = 2**53
_LARGEST_EXPONENT = 64


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator != 1 or abs(exponent) > _LARGEST_EXPONENT:
        raise ValueError(f"an exponent must be a whole number of at most {_LARGEST_EXPONENT}")
    return base**exponent.numerator


_BINARY: dict[type[ast.AST], Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
_ALLOWED = (*_BINARY, ast.BinOp, ast.UnaryOp, ast.UAdd, ast.USub, ast.Name, ast.Load, ast.Constant)


def names(expression: str) -> set[str]:
    """The axes that an expression uses. Raises ValueError if it is not arithmetic."""
    return {node.id for node in ast.walk(_tree(expression)) if isinstance(node, ast.Name)}


def evaluate(expression: str, axes: Mapping[str, int]) -> int:
    """Raises ValueError, with the cause, unless the result is a whole number of 0 or more."""
    try:
        value = _value(_tree(expression), axes)
    except ZeroDivisionError:
        raise ValueError("it divides by zero") from None
    if value.denominator != 1 or value < 0:
        raise ValueError(f"it comes to {value}, which is not a size")
    return value.numerator


@lru_cache(maxsize=1024)
def _tree(expression: str) -> ast.expr:
    fault = ValueError("it is not up to 200 characters of axes, whole numbers, + - * / // % ** ( )")
    if not _FORM.fullmatch(expression):
        raise fault
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(expression.strip(), mode="eval").body
    except (SyntaxError, MemoryError):
        raise fault from None
    for node in ast.walk(tree):
        if not isinstance(node, _ALLOWED) or type(getattr(node, "value", 0)) is not int:
            raise fault
    return tree


def _value(node: ast.expr, axes: Mapping[str, int]) -> Fraction:
    match node:
        case ast.Constant(int(number)):
            value = Fraction(number)
        case ast.Name(axis) if axis in axes:
            value = Fraction(axes[axis])
        case ast.UnaryOp(sign, operand):
            value = _value(operand, axes) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, operation, right):
            value = Fraction(_BINARY[type(operation)](_value(left, axes), _value(right, axes)))
        case _:
            raise ValueError(f"{ast.unparse(node)} has no value")
    if max(abs(value.numerator), value.denominator) >= _LARGEST:
        raise ValueError("it reaches 2^53")
    return value
