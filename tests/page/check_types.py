"""Type-checks the web page against the daemon's own routes: python -m tests.page.check_types"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec import inspect

from kith import Node
from kith.daemon.jobs import Jobs
from kith.fronts.http.page import Page
from kith.fronts.http.routes import routes

HERE = Path(__file__).parent
SCALARS = {
    inspect.StrType: "string",
    inspect.BytesType: "string",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
    inspect.AnyType: "unknown",
}


class Declarations:
    """TypeScript for the JSON of msgspec's types. Each struct is declared once, under its own name."""

    def __init__(self):
        self.names, self.lines = {}, []

    def spell(self, kind):
        match kind:
            case inspect.StructType():
                return self.declare(kind)
            case inspect.UnionType():
                return " | ".join(map(self.spell, kind.types))
            case inspect.LiteralType():
                return " | ".join(map(json.dumps, kind.values))
            case inspect.CollectionType():
                return f"Array<{self.spell(kind.item_type)}>"
            case inspect.TupleType():
                return f"[{', '.join(map(self.spell, kind.item_types))}]"
            case inspect.NamedTupleType():
                return f"[{', '.join(self.spell(field.type) for field in kind.fields)}]"
            case inspect.DictType():
                return f"Record<string, {self.spell(kind.value_type)}>"
        return SCALARS[type(kind)]

    def declare(self, struct):
        if struct.cls not in self.names:
            name = struct.cls.__name__
            self.names[struct.cls] = name + "_" * sum(each.__name__ == name for each in self.names)
            shape = self.shape(struct, struct.cls.__struct_config__.omit_defaults)
            self.lines.append(f"type {self.names[struct.cls]} = {shape};")
        return self.names[struct.cls]

    def shape(self, struct, defaults_are_optional):
        if struct.array_like:
            return f"[{', '.join(self.spell(field.type) for field in struct.fields)}]"
        fields = (
            f"{field.encode_name}{'?' if defaults_are_optional and not field.required else ''}: {self.spell(field.type)}"
            for field in struct.fields
        )
        return f"{{ {'; '.join(fields)} }}"


def declare_routes(table):
    declarations, entries = Declarations(), []
    for route in table:
        request = declarations.shape(inspect.type_info(route.request), True)
        result = declarations.spell(inspect.type_info(route.result))
        if route.as_job:
            declarations.spell(inspect.type_info(route.method.__annotations__["return"]))
        entries.append(f'"{route.verb} {route.path.removeprefix("/v1")}": {{ request: {request}; result: {result} }};')
    return "\n".join(["declare namespace Kith {", *declarations.lines, "interface Routes {", *entries, "}", "}", ""])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Node(home) as node:
        (HERE / "api.d.ts").write_text(declare_routes(routes(node, jobs := Jobs()) + Page(node, jobs).routes()))
    sys.exit(subprocess.call([HERE / "node_modules/.bin/tsc", "--project", HERE]))
