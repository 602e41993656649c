"""Translates the simplest Python expressions about `output` into checks. Nothing is ever evaluated."""

import ast

from skillbench.core.check import Check
from skillbench.loading.formats.builders import RUNS_CODE, Need, patterns, phrases
from skillbench.loading.formats.staging import Unsupported
from skillbench.scorers.checks.logic import AnyCheck, NotCheck
from skillbench.scorers.checks.shape import CharactersCheck


def expression_checks(expression: str) -> tuple[Check, ...]:
    """Return checks that all pass exactly when the expression is true."""
    try:
        return _checks(ast.parse(expression.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Unsupported(RUNS_CODE) from None


def _checks(node: ast.expr) -> tuple[Check, ...]:
    match node:
        case ast.BoolOp(ast.And(), operands):
            return tuple(check for operand in operands for check in _checks(operand))
        case ast.BoolOp(ast.Or(), operands):
            return (AnyCheck(checks=tuple(map(_single_check, operands))),)
        case ast.UnaryOp(ast.Not(), operand):
            return (NotCheck(checks=_checks(operand)),)
        case ast.Compare(ast.Constant(str(phrase)), [ast.In() | ast.NotIn() as operator], [text]) if phrase:
            return (_search(phrase, ast.unparse(text), "all" if isinstance(operator, ast.In) else "none"),)
        case ast.Compare(size, [operator], [ast.Constant(int(bound))]) if ast.unparse(size) == "len(output)":
            return (_length(operator, bound),)
        case ast.Call(function, [ast.Constant(str(pattern)), ast.Name("output")], []):
            if ast.unparse(function) == "re.search":
                return (patterns([pattern]),)
    raise Unsupported(RUNS_CODE)


def _single_check(node: ast.expr) -> Check:
    first, *others = _checks(node)
    if others:
        raise Unsupported(RUNS_CODE)
    return first


def _search(phrase: str, text: str, need: Need) -> Check:
    if text == "output":
        return phrases([phrase], need)
    if text == "output.lower()" and phrase == phrase.lower():
        return phrases([phrase], need, ignore_case=True)
    raise Unsupported(RUNS_CODE)


def _length(operator: ast.cmpop, bound: int) -> Check:
    match operator:
        case ast.Gt():
            return CharactersCheck(min=bound + 1)
        case ast.GtE():
            return CharactersCheck(min=bound)
        case ast.Lt():
            return CharactersCheck(max=bound - 1)
        case ast.LtE():
            return CharactersCheck(max=bound)
    raise Unsupported(RUNS_CODE)
