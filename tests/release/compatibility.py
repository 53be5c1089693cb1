"""What in one API description would break a caller who was written against an earlier one.

Routes, optional inputs, fields of replies and values of enumerations may be added. Nothing else may change.
"""

from dataclasses import dataclass

_ROLES = ["reader", "writer", "admin"]
_CEILINGS = ("maximum", "maxLength", "maxItems")
_FLOORS = ("minimum", "minLength", "minItems")


def breaking_changes(old, new):
    return sorted(set(_Comparison(old, new).of_routes()))


@dataclass
class _Comparison:
    old: dict
    new: dict

    def of_routes(self):
        for path, methods in self.old["paths"].items():
            for method, before in methods.items():
                where = f"{method.upper()} {path}"
                if after := self.new["paths"].get(path, {}).get(method):
                    yield from self._operation(where, before, after)
                else:
                    yield f"{where}: is gone"

    def _operation(self, where, before, after):
        if before["operationId"] != after["operationId"]:
            yield f"{where}: has another operationId"
        if _ROLES.index(after["x-role"]) > _ROLES.index(before["x-role"]):
            yield f"{where}: needs a higher role"
        yield from self._schema(f"{where} parameters", _parameters(before), _parameters(after), is_input=True)
        if "requestBody" in after and "requestBody" not in before:
            yield f"{where}: needs a body"
        yield from self._content(f"{where} body", before.get("requestBody", {}), after.get("requestBody", {}), True)
        for status, reply in before["responses"].items():
            if status in after["responses"]:
                yield from self._content(f"{where} {status}", reply, after["responses"][status], False)
            elif status.startswith("2"):
                yield f"{where} {status}: is gone"

    def _content(self, where, before, after, is_input):
        offered = _resolved(self.new, after).get("content", {})
        for media_type, content in _resolved(self.old, before).get("content", {}).items():
            if media_type in offered:
                yield from self._schema(where, content["schema"], offered[media_type]["schema"], is_input)
            else:
                yield f"{where}: is no longer {media_type}"

    def _schema(self, where, before, after, is_input):
        """Each form of an old input must still be taken, and each form of a new reply must have been known."""
        olds, news = _forms(self.old, before), _forms(self.new, after)
        for one in olds if is_input else news:
            others = [other for other in (news if is_input else olds) if other.get("type") in (None, one.get("type"))]
            pairs = [(one, other) if is_input else (other, one) for other in others]
            changes = [list(self._form(where, *pair, is_input)) for pair in pairs]
            yield from min(changes, key=len, default=[f"{where}: has another type"])

    def _form(self, where, before, after, is_input):
        if "enum" in after and (is_input or "enum" in before):
            yield from (
                f"{where}: no longer has {value}"
                for value in before.get("enum", ["every value"])
                if value not in after["enum"]
            )
        if before.get("format") != after.get("format") or (is_input and after.get("pattern") != before.get("pattern")):
            yield f"{where}: has another format"
        if is_input:
            yield from _narrowings(where, before, after)
        for name, field in before.get("properties", {}).items():
            if name not in after.get("properties", {}):
                yield f"{where}.{name}: is gone"
                continue
            yield from self._schema(f"{where}.{name}", field, after["properties"][name], is_input)
            if is_input and "default" in field and field["default"] != after["properties"][name].get("default"):
                yield f"{where}.{name}: has another default"
        needed, sure = (after, before) if is_input else (before, after)
        for name in set(needed.get("required", ())) - set(sure.get("required", ())):
            yield f"{where}.{name}: {'is now required' if is_input else 'may be missing'}"
        for part in ("items", "additionalProperties"):
            if isinstance(before.get(part), dict) and isinstance(after.get(part), dict):
                yield from self._schema(f"{where}[]", before[part], after[part], is_input)


def _narrowings(where, before, after):
    lower = [name for name in _CEILINGS if after.get(name, float("inf")) < before.get(name, float("inf"))]
    higher = [name for name in _FLOORS if after.get(name, float("-inf")) > before.get(name, float("-inf"))]
    return [f"{where}: has a tighter {name}" for name in lower + higher]


def _parameters(operation):
    """As one object, so that they are compared as a body is."""
    named = {f"{one['in']}:{one['name']}": one for one in operation.get("parameters", ())}
    return {
        "properties": {name: one["schema"] for name, one in named.items()},
        "required": [name for name, one in named.items() if one.get("required")],
    }


def _resolved(document, part):
    if "$ref" not in part:
        return part
    _, _, section, name = part["$ref"].split("/")
    return document["components"][section][name]


def _forms(document, schema):
    schema = _resolved(document, schema)
    options = schema.get("anyOf") or schema.get("oneOf")
    return [form for option in options for form in _forms(document, option)] if options else [schema]
