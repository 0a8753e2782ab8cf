"""Reading PASEO_OPS_PEERS."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from paseo_ops.errors import Refusal

MAX_PEERS = 100
FORM = "Write each as http://TOKEN@host:port, with commas between them. In a token, write a comma as %2C."
_ENTRY = re.compile(r"(?P<scheme>https?)://(?:(?P<token>.*)@)?(?P<authority>[\w.:\[\]-]+)/?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class PeerAddress:
    url: str
    """Without the token, so it can be shown."""
    token: str = field(default="", repr=False)


def parse_peers(text: str) -> list[PeerAddress]:
    """Errors go by position and never repeat the text, which holds tokens."""
    entries = text.replace(",", " ").split()
    if len(entries) > MAX_PEERS:
        raise Refusal(f"PASEO_OPS_PEERS lists {len(entries):,} peers, and the limit is {MAX_PEERS}. Use Prometheus.")
    peers = []
    for position, entry in enumerate(entries, 1):
        try:
            peers.append(_parse(entry))
        except ValueError:
            raise Refusal(f"Entry {position} of PASEO_OPS_PEERS is not a peer's address. {FORM}") from None
    return list({peer.url: peer for peer in peers}.values())


def _parse(entry: str) -> PeerAddress:
    # Not `urlsplit` alone: it would end a base64 token at its first slash, and take that part for the host.
    if not (match := _ENTRY.fullmatch(entry)):
        raise ValueError
    url, token = urlsplit(f"{match['scheme']}://{match['authority']}".lower()), unquote(match["token"] or "")
    if not url.hostname or url.port == 0 or not token.isprintable():
        raise ValueError
    return PeerAddress(url.geturl(), token.strip())
