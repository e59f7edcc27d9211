"""The report of a fit, for a file or a notebook."""

import html
import os

from . import _native


class Report:
    """One self-contained HTML page, which a notebook shows inline.

    Attributes
    ----------
    html : str
        The whole page.
    """

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, whole or not at all."""
        _native.write_text(path, self.html)

    def __repr__(self) -> str:
        return f"<specreg.Report of {len(self.html)} characters>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles apart from the notebook's.
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
