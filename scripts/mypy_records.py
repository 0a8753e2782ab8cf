"""A mypy plugin that gives `Record.but` its record's fields as keywords, as mypy does for `dataclasses.replace`."""

from collections.abc import Callable

from mypy.nodes import ARG_NAMED_OPT, TypeInfo, Var
from mypy.plugin import MethodSigContext, Plugin
from mypy.types import FunctionLike, Instance

RECORD = "paseo_ops.todos.model.Record"


class Records(Plugin):
    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        return _with_fields if fullname.endswith(".but") else None


def _with_fields(call: MethodSigContext) -> FunctionLike:
    if not (isinstance(call.type, Instance) and call.type.type.has_base(RECORD)):
        return call.default_signature
    records: list[TypeInfo] = [base for base in reversed(call.type.type.mro) if base.has_base(RECORD)]
    nodes = (symbol.node for record in records for symbol in record.names.values() if not symbol.plugin_generated)
    fields = {node.name: node.type for node in nodes if isinstance(node, Var) and node.type}
    fields.pop("model_config", None)
    return call.default_signature.copy_modified(
        arg_names=list(fields), arg_types=list(fields.values()), arg_kinds=[ARG_NAMED_OPT] * len(fields)
    )


def plugin(version: str) -> type[Plugin]:
    return Records
