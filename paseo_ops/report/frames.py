"""pandas, without Arrow.

pandas loads Arrow wherever it is installed, and Streamlit installs it.
That takes some 35 MB, and no report needs it.
"""

import sys

__all__ = ["pd"]

_hidden = sys.modules.setdefault("pyarrow", None) is None  # type: ignore[arg-type]
try:
    import pandas as pd
finally:
    if _hidden:
        del sys.modules["pyarrow"]
