"""`key: value` lines. They are YAML today, but older ASlib scenarios are not valid as YAML."""

import re


def setting(text: str, key: str) -> list[str]:
    """A key's value or list, as `key: a, b`, `key: [a, b]` or an item a line."""
    text = re.sub(r"(?m)(^|[ \t])#.*", "", text)
    found = re.search(rf"^{key}[ \t]*:(.*(?:\n\s*-.*)*)", text, re.MULTILINE)
    items = re.split(r",|\n\s*-", found[1]) if found else []
    return [item for item in (item.strip(" \t'\"[]") for item in items) if item]
