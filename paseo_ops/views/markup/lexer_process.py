"""The process that runs Pygments: a JSON line `[language, code]` in, a JSON line of `[class, text]` pieces out.

Some lexers backtrack for hours on a few odd characters. A regular expression holds the interpreter's lock while it
runs, so no thread could be stopped in time, and the whole server would stand still.
"""

import faulthandler
import json
import sys
from functools import lru_cache
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Token, _TokenType, is_token_subtype
from pygments.util import ClassNotFound

MAX_SECONDS = 2
CLASSES = {
    "comment": (Token.Comment,),
    "keyword": (Token.Keyword, Token.Operator.Word, Token.Name.Tag),
    "string": (Token.String,),
    "number": (Token.Number, Token.Name.Constant),
    "symbol": (Token.Name.Function, Token.Name.Class, Token.Name.Decorator, Token.Generic.Subheading),
    "inserted": (Token.Generic.Inserted,),
    "deleted": (Token.Generic.Deleted,),
}


@lru_cache
def lexer_for(language: str) -> Lexer | None:
    for find in (get_lexer_by_name, get_lexer_for_filename):
        try:
            return find(language)
        except ClassNotFound:
            continue
    return None


@lru_cache
def class_of(token: _TokenType) -> str:
    return next((name for name, kinds in CLASSES.items() if any(is_token_subtype(token, kind) for kind in kinds)), "")


def main() -> None:
    for line in sys.stdin:
        language, code = json.loads(line)
        lexer = lexer_for(language)
        # This watchdog needs no lock, and ends the process even if the server has gone.
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        tokens = lexer.get_tokens_unprocessed(code) if lexer else ()
        runs = groupby(tokens, key=lambda token: class_of(token[1]))
        pieces = [(name, "".join(token[2] for token in run)) for name, run in runs]
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(pieces), flush=True)


if __name__ == "__main__":
    main()
