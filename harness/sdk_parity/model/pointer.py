"""JSON Pointers, which name the place of a difference."""


def child(pointer: str, key: str | int) -> str:
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"


def split(pointer: str) -> list[str]:
    return [part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]


def covers(outer: str, inner: str) -> bool:
    return inner == outer or inner.startswith(outer + "/")
