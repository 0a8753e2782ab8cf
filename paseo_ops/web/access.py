"""Who is signed in, and slowing those who guess. A sign-in is a signed cookie, so only sign-outs are stored."""

import hashlib
import hmac
import secrets
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple, get_args

from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.datastructures import MutableHeaders
from starlette.types import Scope

from paseo_ops import clock
from paseo_ops.actions.runner import Actor, Role
from paseo_ops.config import Config, reveal
from paseo_ops.errors import Refusal
from paseo_ops.storage.folder import kept_secret
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.web.addresses import Listening

LIFETIME = timedelta(days=7)
LOCAL_NAME = "Local user"
LOCAL_COOKIE = "paseo_ops_local"
FREE_FAILURES = 5
MAX_WAIT = 300.0
FORGOTTEN_AFTER = 3_600.0
ADDRESSES_KEPT = 10_000


class SignIn(NamedTuple):
    key: str
    name: str
    role: Role
    at: datetime


class Access:
    def __init__(
        self,
        config: Config,
        listening: Listening,
        daemon_has_password: Callable[[], bool],
        ended: KeyValueStore[datetime],
    ) -> None:
        operator, viewer = reveal(config.paseo_ops_password), reveal(config.paseo_ops_viewer_password)
        if operator and operator == viewer:
            raise Refusal("PASEO_OPS_PASSWORD and PASEO_OPS_VIEWER_PASSWORD are the same. Give viewers another.")
        self.password_file = None if operator else config.data_dir / "password"
        """Where the operator's password is, if it was generated."""
        self.passwords: dict[Role, str] = {
            "operator": kept_secret(self.password_file) if self.password_file else operator,
            "viewer": viewer,
        }
        self._always = bool(not listening.is_private or operator or viewer or config.paseo_ops_allowed_hosts.strip())
        self._daemon_has_password = daemon_has_password
        self._secret = kept_secret(config.data_dir / "cookie-key")
        # Cookies ignore ports, so two servers on one host need two names.
        self.cookie = f"paseo_ops_{hashlib.sha256(self._secret.encode()).hexdigest()[:8]}"
        self._stored = ended
        self._ended = set(ended.items)
        self._local_pass = secrets.token_hex(32)

    @property
    def required(self) -> bool:
        """Whether the server's own user must sign in too, as everyone else always must.

        This can turn true while the server runs: an open dashboard would undo the daemon's own password.
        """
        return self._always or self._daemon_has_password()

    def with_local_pass(self, scope: Scope) -> Scope:
        """Tags a request as made by the server's own user, with a cookie that no browser is ever sent.

        It is a cookie because Streamlit shows a page nothing of its request but the headers.
        """
        headers = MutableHeaders(raw=list(scope["headers"]))
        headers["cookie"] = "; ".join([*headers.getlist("cookie"), f"{LOCAL_COOKIE}={self._local_pass}"])
        return {**scope, "headers": headers.raw}

    def is_local(self, cookies: Mapping[str, str]) -> bool:
        """Whether this request needs no sign-in, because the server's own user made it."""
        return not self.required and is_secret(cookies.get(LOCAL_COOKIE, ""), self._local_pass)

    def role_of(self, password: str) -> Role | None:
        roles = [role for role in get_args(Role) if is_secret(password, self.passwords[role])]
        return roles[0] if roles else None

    def sign_in(self, name: str, role: Role) -> str:
        """Returns the signed cookie value for a new sign-in."""
        return self._signer(role).dumps([secrets.token_hex(16), name])

    def actor(self, cookies: Mapping[str, str], address: str = "") -> Actor | None:
        if self.is_local(cookies):
            return Actor(LOCAL_NAME, "operator", address)
        if found := self.read(cookies):
            return Actor(found.name, found.role, address)
        return None

    def sign_out(self, cookies: Mapping[str, str]) -> None:
        if found := self.read(cookies):
            self._ended.add(found.key)  # Record it in memory first, so that it holds on a full disk too.
            now = clock.now()
            expired = (key for key, at in self._stored.items.items() if now - at > LIFETIME)
            self._stored.update({found.key: max(now, found.at)}, expired)

    def read(self, cookies: Mapping[str, str]) -> SignIn | None:
        for role in filter(self.passwords.get, get_args(Role)):
            try:
                # Not with `max_age`, which also refuses a time in the future, as after the clock is set back.
                (key, name), at = self._signer(role).loads(cookies.get(self.cookie, ""), return_timestamp=True)
            except BadData:
                continue
            over = key in self._ended or time.time() - at.timestamp() > LIFETIME.total_seconds()
            return None if over else SignIn(key, name, role, at)
        return None

    def _signer(self, role: Role) -> URLSafeTimedSerializer:
        """The role's cookie signer. The password salts it, so changing the password ends that role's sign-ins."""
        salt = f"{role}:{self.passwords[role]}".encode(errors="replace")
        return URLSafeTimedSerializer(self._secret, salt, signer_kwargs={"digest_method": hashlib.sha256})


def is_secret(offered: str, secret: str) -> bool:
    """Compares with a secret in constant time, whatever the lengths. An empty secret matches nothing."""
    first, second = (hashlib.sha256(text.encode(errors="replace")).digest() for text in (offered, secret))
    return hmac.compare_digest(first, second) and bool(secret)


class Throttle:
    """Exponential backoff. A success resets nothing, or a viewer could sign in between guesses at the password."""

    def __init__(self, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._failures: OrderedDict[str, tuple[int, float]] = OrderedDict()

    def wait(self, address: str) -> float:
        """Seconds until this address may try again."""
        count, at = self._failures.get(address, (0, 0.0))
        if count < FREE_FAILURES:
            return 0.0
        return max(0.0, at + min(MAX_WAIT, 5.0 * 2 ** min(count - FREE_FAILURES, 10)) - self._monotonic())

    def failed(self, address: str) -> None:
        now = self._monotonic()
        count, at = self._failures.pop(address, (0, now))
        self._failures[address] = (count + 1 if now - at < FORGOTTEN_AFTER else 1, now)
        if len(self._failures) > ADDRESSES_KEPT:
            self._failures.popitem(last=False)
