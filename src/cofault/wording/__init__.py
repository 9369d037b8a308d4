"""How results are put into words, alike in the terminal and on a page.

Nothing here loads a numerical library until it is called.
"""

from cofault.wording.values import (
    bare,
    counted,
    decimal,
    duration,
    listed,
    moment,
    percent,
    printable,
    quantity,
)

__all__ = [
    "bare",
    "counted",
    "decimal",
    "duration",
    "listed",
    "moment",
    "percent",
    "printable",
    "quantity",
]
