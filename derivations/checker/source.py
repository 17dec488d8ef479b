"""Python's own logic in the source of a statement, where it acts before sympy sees anything.

`And(x != 0, p)` arrives as `p`, so only the source can show the loss. This is a guard for the reader,
and no proof rests on it.
"""

import ast
import inspect
import linecache
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from sgdlaws.derivations.kernel import KernelError

_FORMULAS = {
    *("And", "Or", "Not", "Implies", "Equivalent", "Xor", "ITE", "Piecewise", "ForAll", "for_all"),
    *("Eq", "Ne", "Le", "Lt", "Ge", "Gt"),
}
_ARGUMENTS = {"statement", "given", "steps", "false_variant", "rule", "start", "step"}
_GENERIC = {"equals", "rank", "rref", "nullspace", "columnspace", "pinv"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def refuse_python_logic(*, depth: int = 1, of_rule: bool = False) -> None:
    """Raise if the call `depth` frames up was given a formula that uses `==`, `!=`, `and`, `or` or `not`.

    It reads the call, and the variables and functions that the same file or cell defines for it. With
    `of_rule`, the arguments include a function that will be called on symbols.
    """
    frame = inspect.currentframe()
    for _ in range(depth + 1):
        frame = frame and frame.f_back
    if frame is None or (at := inspect.getframeinfo(frame, context=0).positions) is None:
        return
    linecache.checkcache(frame.f_code.co_filename)
    source = _parsed("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    if call := source.calls.get((at.end_lineno, at.end_col_offset)):
        arguments = [*call.args, *(each.value for each in call.keywords if each.arg in _ARGUMENTS)]
        tests = source.tests_of_parameters(arguments) if of_rule else ()
        for node in (*tests, *source.parts(arguments, set())):
            if advice := source.advice(node):
                advice += ", and KroneckerDelta, Min or Max for `if`" if node in tests else ""
                raise KernelError(f"Python works out `{ast.unparse(node)}` before sympy sees it. {advice}")


class _Source:
    def __init__(self, tree: ast.AST) -> None:
        self._parent = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
        self.calls = {(x.end_lineno, x.end_col_offset): x for x in self._parent if isinstance(x, ast.Call)}

    def advice(self, node: ast.AST) -> str:
        """How to write the node instead, if it is Python's logic."""
        match node:
            case ast.Compare(ops=[ast.Eq() | ast.NotEq() as relation], left=left, comparators=[right]):
                name = "Eq" if isinstance(relation, ast.Eq) else "Ne"
                return f"Write {name}({ast.unparse(left)}, {ast.unparse(right)})"
            case ast.Compare(ops=[_, _, *_]):
                return "Write it as separate relations, with Eq and Ne for == and !="
            case ast.BoolOp(op=connective) if self._is_formula(node.values[:-1]):
                return f"Write {type(connective).__name__}(...)"
            case ast.UnaryOp(op=ast.Not()):
                return "Write Not(...)"
            case ast.Attribute() if _asks(node):
                return "It is asked once, of symbols. Write a relation"
        return ""

    def parts(self, nodes: Iterable[ast.AST], seen: set[ast.AST]) -> Iterator[ast.AST]:
        """The nodes, and all whose values go into them. The tests of `if` and of filters are left out."""
        for node in nodes:
            if node not in seen:
                seen.add(node)
                yield node
                yield from self.parts(self._inputs(node), seen)

    def tests_of_parameters(self, arguments: Sequence[ast.AST]) -> list[ast.AST]:
        """In the arguments that are functions, every comparison of a parameter, and every question to one."""
        named = [x for each in arguments if isinstance(each, ast.Name) for x in self._bindings(each)]
        return [
            test
            for rule in (*arguments, *named)
            if isinstance(rule, ast.Lambda | ast.FunctionDef)
            for test in ast.walk(rule)
            if (isinstance(test, ast.Compare) and _names(test) & {_binds(x) for x in rule.args.args})
            or (_asks(test) and _names(test) & {_binds(x) for x in ast.walk(rule)})
        ]

    def _is_formula(self, nodes: Iterable[ast.AST]) -> bool:
        return any(isinstance(x, ast.Compare) or _called(x) in _FORMULAS for x in self.parts(nodes, set()))

    def _inputs(self, node: ast.AST) -> list[ast.AST]:
        match node:
            case ast.Call(func=function, args=arguments):
                return [*arguments] if _called(node) in _FORMULAS | {"Sum"} else [function]
            case ast.Name():
                return self._bindings(node)
            case ast.FunctionDef():
                return [x for x in self._parent if isinstance(x, ast.Return) and self._scope(x) is node]
            case ast.Lambda(body=value) | ast.ListComp(elt=value) | ast.GeneratorExp(elt=value):
                return [value]
            case ast.IfExp(body=first, orelse=second):
                return [first, second]
            case ast.Attribute() | ast.Subscript():
                return []
        return list(ast.iter_child_nodes(node))

    def _bindings(self, name: ast.Name) -> list[ast.AST]:
        """What the name was last set to before its use, where the source makes that plain."""
        scope = self._scope(name)
        while scope is not None:
            bound = [x for x in self._parent if _binds(x) == name.id and self._scope(x) is scope]
            if bound:
                earlier = [x for x in bound if _line(x) < name.lineno]
                return self._value(max(earlier, key=_line)) if earlier else []
            scope = self._scope(scope)
        return []

    def _value(self, binder: ast.AST) -> list[ast.AST]:
        if isinstance(binder, ast.FunctionDef):
            return [binder]
        match self._parent[binder]:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return [value]
            case ast.AugAssign(target=target, value=value):
                return [target, value]
        return []

    def _scope(self, node: ast.AST) -> ast.AST | None:
        outer = self._parent.get(node)
        return outer if outer is None or isinstance(outer, (*_SCOPES, ast.Module)) else self._scope(outer)


def _asks(node: ast.AST) -> bool:
    """Whether sympy answers this for symbols in general, and so not for their values."""
    return isinstance(node, ast.Attribute) and (node.attr.startswith("is_") or node.attr in _GENERIC)


def _line(node: ast.AST) -> int:
    return getattr(node, "lineno", 0)


def _names(node: ast.AST) -> set[str]:
    return {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}


def _binds(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.arg(arg=name):
            return name
    return ""


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


@lru_cache(maxsize=16)
def _parsed(text: str) -> _Source:
    try:
        return _Source(ast.parse(text))
    except (SyntaxError, ValueError, RecursionError):  # not the source that ran, so it says nothing
        return _Source(ast.parse(""))
