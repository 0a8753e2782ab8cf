"""Calls to Google Tasks: google-auth refreshes the token, and httpx makes every request."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from paseo_ops import clock
from paseo_ops.daemon.wire import Json, W, decode
from paseo_ops.todos.google.credentials import SCOPE, Account
from paseo_ops.todos.google.errors import GoogleError, Missing, NotAllowed, Outdated, TaskError, TaskRefused, Throttled
from paseo_ops.todos.google.task import Task, TaskList

log = logging.getLogger(__name__)

TIMEOUT = 20.0
PAGE_SIZE = 100
OVERLAP = timedelta(minutes=10)
"""Changes are asked for from this long before the last listing, since one can take a while to show."""
WHOLE_EVERY = timedelta(hours=1)
"""How often to list all tasks. Google's largest list, of 20,000 open ones, then takes a tenth of 50,000 calls a day."""
CAPTIVE = "What answered is not Google. Check for a network sign-in page or a proxy."
THROTTLED = "Google is limiting requests. The sync will go on later."
FORBIDDEN = {
    "accessNotConfigured": "The Google Tasks API is not enabled for this OAuth client's project. Enable it there.",
    "insufficientPermissions": f"The credentials lack the scope {SCOPE}. Authorize again with Tasks access.",
}


class _Listing(NamedTuple):
    tasks: dict[str, Task]
    at: datetime
    """When the listing was fetched, on Google's clock."""
    whole_at: datetime
    """When the list was last fetched whole, on our clock."""


class TasksApi:
    def __init__(self, account: Account, base_url: str) -> None:
        # Imported here: it is large, and sync is off by default.
        from google.oauth2.credentials import Credentials

        self.account = account
        self._listings: dict[str, _Listing] = {}
        self._answered_at = clock.now()
        self._http = httpx.Client(base_url=f"{base_url}/tasks/v1/", timeout=TIMEOUT)
        # `from_authorized_user_file` would ignore the file's own token address.
        self._credentials = Credentials(
            None,
            refresh_token=account.refresh_token,
            token_uri=account.token_uri,
            client_id=account.client_id,
            client_secret=account.client_secret,
        )

    def close(self) -> None:
        self._http.close()

    def lists(self) -> list[TaskList]:
        return list(self._listing(TaskList, "users/@me/lists", {}))

    def tasks(self, list_id: str) -> list[Task]:
        """All of a list's tasks. Most calls fetch only those changed since the last, and reuse the rest."""
        # Tasks completed in Google's own apps are hidden ones.
        query: Json = {"showCompleted": True, "showHidden": True, "showDeleted": True}
        known, whole_at = {}, clock.now()
        if (last := self._listings.get(list_id)) and abs(whole_at - last.whole_at) < WHOLE_EVERY:
            known, whole_at = last.tasks, last.whole_at
            query["updatedMin"] = (last.at - OVERLAP).isoformat()
        try:
            tasks = known | {task.id: task for task in self._listing(Task, _path(list_id), query)}
        except Missing:
            raise NotAllowed("This account has no such task list. Pick another in Settings.") from None
        self._listings = {list_id: _Listing(tasks, self._answered_at, whole_at)}
        return list(tasks.values())

    def get(self, list_id: str, task_id: str) -> Task:
        return _read(Task, self._call("GET", _path(list_id, task_id)))

    def insert(self, list_id: str, fields: Json) -> Task:
        return _read(Task, self._call("POST", _path(list_id), json=fields))

    def patch(self, list_id: str, task: Task, fields: Json) -> Task:
        return _read(Task, self._call("PATCH", _path(list_id, task.id), task.etag, json=fields))

    def delete(self, list_id: str, task_id: str) -> None:
        self._call("DELETE", _path(list_id, task_id))

    def _listing(self, model: type[W], path: str, query: Json) -> Iterator[W]:
        query = {**query, "maxResults": PAGE_SIZE}
        while True:
            page = self._call("GET", path, params=query)
            for record in page.get("items") or ():
                try:
                    yield _read(model, record)
                except TaskError as error:
                    log.warning("%s One %s record was skipped.", error, model.__name__)
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    def _call(self, method: str, path: str, etag: str | None = None, **options: Any) -> Json:
        for refresh in (not self._credentials.valid, True):
            if refresh:
                self._refresh()
            headers = {"Authorization": f"Bearer {self._credentials.token}"} | ({"If-Match": etag} if etag else {})
            try:
                response = self._http.request(method, path, headers=headers, **options)
            except httpx.HTTPError as error:
                kind = NotAllowed if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else GoogleError
                raise kind(f"Google did not answer ({type(error).__name__}). Check the network.") from None
            if response.status_code != 401:
                break
        with suppress(ValueError):
            self._answered_at = parsedate_to_datetime(response.headers.get("Date"))
        reply = _object(response)
        if not response.is_success:
            raise _explain(response.status_code, reply)
        if reply is None and response.content:
            raise GoogleError(CAPTIVE)
        return reply or {}

    def _refresh(self) -> None:
        from google.auth.exceptions import RefreshError

        def transport(url: str, method: str = "GET", body: bytes | None = None, headers: Any = None, **_: Any) -> Any:
            response = self._http.request(method, url, content=body, headers=headers)
            # google-auth would sleep and try again, and then report these as it reports bad credentials.
            if response.is_server_error or response.status_code == 429:
                raise NotAllowed(f"Google's sign-in service is unavailable (HTTP {response.status_code}).")
            if _object(response) is None:
                raise NotAllowed(CAPTIVE)
            return SimpleNamespace(status=response.status_code, headers=response.headers, data=response.content)

        try:
            self._credentials.refresh(transport)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NotAllowed(
                f"Google's sign-in service did not answer ({type(error).__name__}). Check the network."
            ) from None
        except RefreshError as error:
            # A Workspace policy that ends sessions is an invalid_grant too, which google-auth rewords.
            if "invalid_grant" in str(error) or "Reauthentication" in str(error):
                raise NotAllowed(
                    "Google says that the refresh token has expired or was revoked. Authorize again and replace "
                    "the credentials file; no restart is needed."
                ) from None
            raise NotAllowed("Google did not accept the credentials. Check the client id and secret.") from None


def _path(list_id: str, task_id: str = "") -> str:
    return f"lists/{quote(list_id, safe='@')}/tasks/{quote(task_id, safe='')}".rstrip("/")


def _object(response: httpx.Response) -> Json | None:
    try:
        reply = decode(response.text)
    except ValueError:
        return None
    return reply if isinstance(reply, dict) else None


def _read(model: type[W], record: Any) -> W:
    try:
        return model.model_validate(record)
    except ValidationError:
        raise TaskError("Google's answer has a shape that this paseo-ops does not know.") from None


def _explain(status: int, reply: Json | None) -> GoogleError:
    match reply:
        case {"error": {"message": str(message), "errors": [{"reason": str(reason)}, *_]}}:
            pass
        case {"error": {"message": str(message)}}:
            reason = ""
        case _ if status < 500 and status != 429:
            # A proxy's 404 must not pass for a deleted task.
            return NotAllowed(CAPTIVE)
        case _:
            message = reason = ""
    if status == 429 or (status == 403 and reason.endswith(("LimitExceeded", "quotaExceeded"))):
        return Throttled(THROTTLED)
    if status == 401 or reason in FORBIDDEN:
        return NotAllowed(FORBIDDEN.get(reason, "Google did not accept the credentials."))
    kind = TaskError if status >= 500 else {404: Missing, 410: Missing, 412: Outdated}.get(status, TaskRefused)
    return kind(f"Google answered HTTP {status}. {message}".strip())
