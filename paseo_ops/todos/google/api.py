"""Calls to Google Tasks: google-auth refreshes the token, and httpx makes every request."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from paseo_ops.daemon.wire import Json, W
from paseo_ops.todos.google.credentials import SCOPE, Account
from paseo_ops.todos.google.errors import GoogleError, Missing, NotAllowed, TaskError, TaskRefused, Throttled
from paseo_ops.todos.google.task import Task, TaskList

TIMEOUT = 20.0
PAGE_SIZE = 100
CAPTIVE = "What answered is not Google. Check for a network sign-in page or a proxy."
THROTTLED = "Google is limiting requests. The sync will go on later."
FORBIDDEN = {
    "accessNotConfigured": "The Google Tasks API is not enabled for this OAuth client's project. Enable it there.",
    "insufficientPermissions": f"The credentials lack the scope {SCOPE}. Authorize again with Tasks access.",
}


class TasksApi:
    def __init__(self, account: Account, base_url: str) -> None:
        # Imported here: it is large, and sync is off by default.
        from google.oauth2.credentials import Credentials

        self.account = account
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
        return [_read(TaskList, item) for item in self._pages("users/@me/lists", {})]

    def tasks(self, list_id: str) -> list[Task]:
        """Tasks completed in Google's own apps are hidden ones."""
        everything = {"showCompleted": True, "showHidden": True, "showDeleted": True}
        try:
            return [_read(Task, item) for item in self._pages(_path(list_id), everything)]
        except Missing:
            raise NotAllowed("This account has no such task list. Pick another in Settings.") from None

    def get(self, list_id: str, task_id: str) -> Task:
        return _read(Task, self._call("GET", _path(list_id, task_id)))

    def insert(self, list_id: str, fields: Json) -> Task:
        return _read(Task, self._call("POST", _path(list_id), json=fields))

    def patch(self, list_id: str, task: Task, fields: Json) -> Task:
        return _read(Task, self._call("PATCH", _path(list_id, task.id), task.etag, json=fields))

    def delete(self, list_id: str, task_id: str) -> None:
        self._call("DELETE", _path(list_id, task_id))

    def _pages(self, path: str, query: Json) -> Iterator[Any]:
        query = {**query, "maxResults": PAGE_SIZE}
        while True:
            page = self._call("GET", path, params=query)
            yield from page.get("items", ())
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
                raise GoogleError(f"Google did not answer ({type(error).__name__}).") from None
            if response.status_code != 401:
                break
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if not response.is_success:
            raise _explain(response.status_code, reply)
        if not isinstance(reply, dict) and response.content:
            raise GoogleError(CAPTIVE)
        return reply or {}

    def _refresh(self) -> None:
        from google.auth.exceptions import RefreshError

        def transport(url: str, method: str = "GET", body: bytes | None = None, headers: Any = None, **_: Any) -> Any:
            response = self._http.request(method, url, content=body, headers=headers)
            return SimpleNamespace(status=response.status_code, headers=response.headers, data=response.content)

        try:
            self._credentials.refresh(transport)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NotAllowed(f"Google's sign-in service did not answer ({type(error).__name__}).") from None
        except RefreshError as error:
            if "invalid_grant" in str(error):
                raise NotAllowed(
                    "Google says that the refresh token has expired or was revoked. Authorize again and replace "
                    "the credentials file; no restart is needed."
                ) from None
            raise NotAllowed("Google did not accept the credentials. Check the client id and secret.") from None
        except (TypeError, ValueError):
            raise NotAllowed(CAPTIVE) from None


def _path(list_id: str, task_id: str = "") -> str:
    return f"lists/{quote(list_id, safe='@')}/tasks/{quote(task_id, safe='')}".rstrip("/")


def _read(model: type[W], record: Any) -> W:
    try:
        return model.model_validate(record)
    except ValidationError:
        raise GoogleError("Google's answer has a shape that this paseo-ops does not know.") from None


def _explain(status: int, reply: Any) -> GoogleError:
    match reply:
        case {"error": {"message": str(message), "errors": [{"reason": str(reason)}, *_]}}:
            pass
        case _:
            message = reason = ""
    if status == 429 or (status == 403 and reason.endswith(("LimitExceeded", "quotaExceeded"))):
        return Throttled(THROTTLED)
    if status == 401 or reason in FORBIDDEN:
        return NotAllowed(FORBIDDEN.get(reason, "Google did not accept the credentials."))
    kind = Missing if status in (404, 410) else TaskError if status >= 500 else TaskRefused
    return kind(f"Google answered HTTP {status}. {message}".strip())
