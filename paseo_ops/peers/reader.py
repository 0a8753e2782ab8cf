"""Asking one peer for its status. Nothing that it sends is trusted: not its size, its pace, or where its links lead."""

import re
import ssl
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache

import httpx
from pydantic import ValidationError

from paseo_ops import clock
from paseo_ops.errors import OpsError
from paseo_ops.peers.model import ITEMS_LISTED, STATUS_PATH, InboxEntry, Peer, PeerAddress, PeerState, Status

TIMEOUT = 5.0
MAX_REPLY_BYTES = 2_000_000
SILENT = f"It did not answer within {TIMEOUT:.0f} s."
_NOBODY = "Nothing answers there. Check that paseo-ops runs on it, with --server.address 0.0.0.0."
_UNTRUSTED = "Its certificate is not trusted. Add its issuer to this system's, or to the file in SSL_CERT_FILE."
_TOO_OLD = "It has no status API. Upgrade paseo-ops there, or check that this is its address."
_REFUSALS = {
    401: "It refuses the token. Its entry in PASEO_OPS_PEERS needs the PASEO_OPS_READ_TOKEN that it runs with.",
    403: "It does not answer to this name. Add the name to PASEO_OPS_ALLOWED_HOSTS there, or use its IP address.",
    429: "It refuses tokens from here for a while, after wrong ones. Check the token in PASEO_OPS_PEERS.",
}
_PAGE = re.compile(r"https?://[^/]+(/[a-z]*(?:\?[\w=&%.~+-]{1,500})?)", re.ASCII)


class _NoStatus(OpsError):
    """The peer gave no status. The text never quotes the peer or a library, either of which could repeat the token."""

    def __init__(self, state: PeerState, problem: str) -> None:
        super().__init__(problem)
        self.state = state


class PeerReader:
    def __init__(self, address: PeerAddress) -> None:
        self.peer = Peer(address.url)
        # No compression, so that the size limit holds. No proxy or redirect, so that only the peer gets the token.
        headers = {b"Accept": b"application/json", b"Accept-Encoding": b"identity"}
        if address.token:
            headers[b"Authorization"] = f"Bearer {address.token}".encode()
        self._http = httpx.Client(headers=headers, timeout=TIMEOUT, verify=_certificates(), trust_env=False)
        self._body = b""

    def close(self) -> None:
        self._http.close()

    def read(self) -> Peer:
        try:
            body = self._fetch()
            status = self.peer.status if body and body == self._body else self._parse(body)
        except _NoStatus as error:
            return self.lose(error.state, str(error))
        self.peer, self._body = Peer(self.peer.url, PeerState.ONLINE, None, status, clock.now()), body
        return self.peer

    def lose(self, state: PeerState, problem: str) -> Peer:
        self.peer = replace(self.peer, state=state, problem=problem)
        return self.peer

    def _fetch(self) -> bytes:
        try:
            with suppress(httpx.ReadError, httpx.RemoteProtocolError):  # It may just have dropped the kept connection.
                return self._request()
            return self._request()
        except httpx.TimeoutException:
            raise _NoStatus(PeerState.OFFLINE, SILENT) from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            raise _NoStatus(PeerState.OFFLINE, _UNTRUSTED if untrusted else _NOBODY) from None

    def _request(self) -> bytes:
        deadline, body = time.monotonic() + TIMEOUT, b""
        with self._http.stream("GET", self.peer.url + STATUS_PATH) as response:
            self._http.cookies.clear()  # They would pile up.
            _check(response)
            for chunk in response.iter_raw():
                if len(body := body + chunk) > MAX_REPLY_BYTES:
                    raise _NoStatus(PeerState.UNREADABLE, f"Its reply is over {MAX_REPLY_BYTES // 10**6} MB.")
                if time.monotonic() > deadline:  # The client's timeout is for each read.
                    raise _NoStatus(PeerState.OFFLINE, SILENT)
        return body

    def _parse(self, body: bytes) -> Status:
        try:
            status = Status.model_validate_json(body)
        except ValidationError:
            raise _NoStatus(PeerState.UNREADABLE, "Its reply is not the status of a paseo-ops.") from None
        return status.replace(inbox=self._local(status.inbox), results=self._local(status.results))

    def _local(self, entries: tuple[InboxEntry, ...]) -> tuple[InboxEntry, ...]:
        """The entries, with each link rewritten to a page of this peer at its configured address."""
        pages = ((entry, _PAGE.fullmatch(entry.link)) for entry in entries[:ITEMS_LISTED])
        return tuple(
            entry.replace(link=self.peer.url + (page[1] if page else "/"), request=None) for entry, page in pages
        )


def _check(response: httpx.Response) -> None:
    code = response.status_code
    is_page = code == 200 and response.headers.get("content-type", "").startswith("text/html")
    if code == 404 or is_page:
        raise _NoStatus(PeerState.TOO_OLD, _TOO_OLD)
    if code in _REFUSALS:
        raise _NoStatus(PeerState.REFUSING, _REFUSALS[code])
    if 300 <= code < 400:
        raise _NoStatus(PeerState.UNREADABLE, "It redirects. Put its final address in PASEO_OPS_PEERS.")
    if code != 200:
        raise _NoStatus(PeerState.OFFLINE, f"It answered HTTP {code}.")


@cache
def _certificates() -> ssl.SSLContext:
    """The system's certificates, so that a private issuer works. Cached: loading takes 20 ms and a megabyte."""
    return ssl.create_default_context()
