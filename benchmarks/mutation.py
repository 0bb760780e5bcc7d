"""Mutation testing: break some modules in one small way at a time, and list what no test notices.

    python benchmarks/mutation.py ifdd_ros/vehicle/sortie.py --tests test/onboard --memory m.json

Tests are collected once. Each mutant is swapped into a forked copy of the process, and meets only
the tests that reach its line, the likeliest first. Set NUMBA_DISABLE_JIT=1 for compiled code.
"""

import argparse
import ast
import contextlib
import copy
import gc
import importlib
import inspect
import json
import os
import pickle
import signal
import sys
import time
import types
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest
from _pytest.runner import runtestprotocol

OPERATORS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
NAMES = {"min": "max", "max": "min", "any": "all", "all": "any", "argmin": "argmax"}
NAMES |= {"argmax": "argmin", "minimum": "maximum", "maximum": "minimum"}
UNRUN = "annotation", "returns", "decorator_list", "defaults", "kw_defaults"


class Mutant(NamedTuple):
    path: str
    scope: tuple  # the class and the function; empty for a constant of the module
    lines: range  # of its statement, or of the head of that
    key: str
    tree: ast.stmt


def variants(node):
    """What may stand in a node's place."""

    def but(**fields):
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    if other := OPERATORS.get(type(getattr(node, "op", None))):
        yield but(op=other())
    match node:
        case ast.Compare(ops=ops):
            for k, op in enumerate(ops):
                yield but(ops=[*ops[:k], OPERATORS[type(op)](), *ops[k + 1 :]])
        case ast.BoolOp(values=values):
            for k in range(len(values)):
                rest = values[:k] + values[k + 1 :]
                yield but(values=rest) if len(rest) > 1 else rest[0]
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield but(value=not value)
        case ast.Constant(value=int(value)):
            yield but(value=value + 1)
        case ast.Constant(value=float(value)):
            yield but(value=2 * value or 1.0)
        case ast.Name(id=name) if name in NAMES:
            yield but(id=NAMES[name])
        case ast.Attribute(attr=name) if name in NAMES:
            yield but(attr=NAMES[name])
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
        case ast.If():
            yield from (but(test=ast.Constant(value)) for value in (True, False))
        case ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom()) | ast.AugAssign():
            yield ast.Pass()
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript(), *_]):
            yield ast.Pass()


def changes(node, statement):
    """Each (node after one change, its statement, what was there, what is there now)."""
    statement = node if isinstance(node, ast.stmt) else statement
    if isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr):  # the wording of messages
        return
    for variant in variants(node):
        yield variant, statement, node, variant
    for field, value in ast.iter_fields(node):
        for k, child in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(child, ast.AST) and field not in UNRUN:
                for changed, *rest in changes(child, statement):
                    parent = copy.copy(node)
                    listed = isinstance(value, list) and [*value[:k], changed, *value[k + 1 :]]
                    setattr(parent, field, listed or changed)
                    yield parent, *rest


def mutants(path, body=None, scope=()):
    seen = Counter()
    for node in body or ast.parse(Path(path).read_text()).body:
        if isinstance(node, ast.ClassDef):
            yield from mutants(path, node.body, (node.name,))
        elif isinstance(node, ast.FunctionDef) or (isinstance(node, ast.Assign) and not scope):
            within = (*scope, node.name) if isinstance(node, ast.FunctionDef) else ()
            for tree, statement, old, new in changes(node, node):
                last = statement.body[0].lineno - 1 if hasattr(statement, "body") else None
                lines = range(
                    statement.lineno, max(statement.lineno, last or statement.end_lineno) + 1
                )
                head, old, new = (ast.unparse(n).split("\n")[0] for n in (statement, old, new))
                key = f"{path} {'.'.join(within)}: {old} -> {new}  [{head}]"
                seen[key] += 1
                yield Mutant(path, within, lines, key + "'" * (seen[key] - 1), tree)


def apply(mutant):
    owner = importlib.import_module(mutant.path.removesuffix(".py").replace("/", "."))
    tree = ast.fix_missing_locations(ast.Module([mutant.tree], []))
    code = compile(tree, owner.__file__, "exec")
    if not mutant.scope:
        exec(code, vars(owner))
        return
    for name in mutant.scope:
        owner = vars(owner)[name]
    for wrapped in ("fget", "func", "__wrapped__"):
        owner = getattr(owner, wrapped, owner)
    owner.__code__ = next(
        c for c in code.co_consts if isinstance(c, types.CodeType) and c.co_name == name
    )


def forked(work):
    """Its result, or None if the copy died."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        with contextlib.suppress(BaseException), os.fdopen(writer, "wb") as pipe:
            pickle.dump(work(), pipe)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        said = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(said) if said else None


class Plugin:
    def __init__(self, args):
        self.args, self.paths = args, {str(Path(path).resolve()): path for path in args.modules}
        self.killed = json.loads(args.memory.read_text()) if args.memory.exists() else {}

    def passes(self, item):
        given = item.callspec.params if hasattr(item, "callspec") else {}
        if set(inspect.signature(item.obj).parameters) == set(given):  # so skip pytest's hooks
            try:
                item.obj(**given)
            except (Exception, pytest.fail.Exception):
                return False
            return True
        item.repr_failure = item._repr_failure_py = lambda *_, **__: ""  # which is slow
        return not any(report.failed for report in runtestprotocol(item, log=False))

    def survey(self, items):
        """The tests that reach each line, and the seconds of each."""
        reach, seconds = defaultdict(set), {}

        def trace(frame, event, _):
            if path := self.paths.get(frame.f_code.co_filename):
                reach[path, frame.f_lineno].add(item.nodeid)
                return trace
            return None

        for item in items:
            start = time.process_time()
            sys.settrace(trace)
            passed = self.passes(item)
            sys.settrace(None)
            seconds[item.nodeid] = time.process_time() - start if passed else None
        return reach, seconds

    def killer(self, mutant, items, seconds):
        try:
            apply(mutant)
        except Exception:
            return "import"
        for item in items:
            signal.setitimer(signal.ITIMER_PROF, 1 + 4 * seconds[item.nodeid])  # which ends it
            if not self.passes(item):
                return item.nodeid
        return ""

    def pytest_runtestloop(self, session):
        for name in self.args.preload:
            importlib.import_module(name)
        gc.disable()
        items = {item.nodeid: item for item in session.items}
        reach, seconds = forked(lambda: self.survey(session.items))
        assert None not in seconds.values(), [name for name in items if seconds[name] is None]
        everyone = [mutant for path in self.args.modules for mutant in mutants(path)]
        kills = Counter()
        for mutant in everyone:
            if not self.killed.get(mutant.key):
                names = set().union(*(reach[mutant.path, line] for line in mutant.lines))
                if not mutant.scope:  # the lines that use the constant
                    words = [n.id for n in ast.walk(mutant.tree.targets[0]) if hasattr(n, "id")]
                    for line, text in enumerate(Path(mutant.path).read_text().split("\n"), 1):
                        names |= (
                            reach[mutant.path, line] if any(w in text for w in words) else set()
                        )
                    names = names or set(items)  # only other modules use it

                def cost(name, at=mutant):
                    luck = 30 * kills[at.lines, name] + 5 * kills[at.scope, name] + kills[name]
                    return (seconds[name] + 0.005) / (1 + luck)

                order = sorted((n for n in names if seconds[n] < self.args.slowest), key=cost)
                tests = [items[name] for name in order]
                found = forked(lambda m=mutant, t=tests: self.killer(m, t, seconds))
                self.killed[mutant.key] = "hang" if found is None else found
                self.args.memory.write_text(json.dumps(self.killed))
            if name := self.killed[mutant.key]:
                kills.update([(mutant.lines, name), (mutant.scope, name), name])
            else:
                print(f"survived, line {mutant.lines.start}: {mutant.key}", flush=True)
        for path in self.args.modules:
            ends = [bool(self.killed[mutant.key]) for mutant in everyone if mutant.path == path]
            print(f"{path}: {sum(ends)} of {len(ends)} mutants killed")
        return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", help="paths from the root of the repository")
    parser.add_argument("--tests", nargs="+", required=True)
    parser.add_argument("--slowest", type=float, default=60, help="skip tests of more seconds")
    parser.add_argument("--preload", nargs="*", default=[], help="modules that tests import late")
    parser.add_argument(
        "--memory", type=Path, required=True, help="a file of results; killed ones are not rerun"
    )
    arguments = parser.parse_args()
    options = ["-s", "-p", "no:cacheprovider", "-p", "no:xdist", "--assert=plain"]
    sys.exit(pytest.main([*options, *arguments.tests], [Plugin(arguments)]))
