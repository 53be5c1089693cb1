"""Files to ingest, and what a report says of them."""


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def counts(report):
    """Those that are not 0, of a run without errors."""
    assert report.errors == []
    names = ("added", "updated", "removed", "unchanged", "links")
    return {name: number for name in names if (number := getattr(report, name))}
