"""Figure placeholders, which let a downloaded notebook show each figure above its caption."""

_mime_bundles: dict[str, dict[str, str]] = {}  # by figure name


def reserve(*names: str) -> None:
    """Display the figures ``names`` at their ``plot`` calls, not under the cells that draw them."""
    for name in names:
        _mime_bundles.setdefault(name, {"text/plain": "Run the other cells to draw this figure."})


def plot(name: str) -> None:
    """Display the reserved figure ``name``. It is updated whenever its own cell runs."""
    _display_figure(name, update=False)


def update_placeholder(name: str, mime_bundle: dict[str, str]) -> bool:
    """Show ``mime_bundle`` in the placeholder ``name``. Return ``False`` if it is not reserved."""
    if name not in _mime_bundles:
        return False
    _mime_bundles[name] = mime_bundle
    _display_figure(name, update=True)
    return True


def _display_figure(name: str, update: bool) -> None:
    from IPython.display import display  # slow to import, and only notebooks need it

    display(_mime_bundles[name], raw=True, display_id=name, update=update)
