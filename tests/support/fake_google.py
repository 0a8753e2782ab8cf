"""Google Tasks and its token service on loopback, after the API's discovery document.

with FakeGoogle() as google:
    config = Config(paseo_ops_google_api=google.url)
    credentials = google.write_credentials(folder / "ada@example.com.json")
    google.add("Buy milk")
"""

import hashlib
import json
import threading
from base64 import b64decode, urlsafe_b64encode
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

LIST, OTHER_LIST = "bGlzdC0x", "bGlzdC0y"
SCOPE = "https://www.googleapis.com/auth/tasks"
LIMITS = {"title": 1_024, "notes": 8_192}
WRITABLE = ("title", "notes", "due", "status", "completed", "deleted")
NO_REPLY = 0


class Call(NamedTuple):
    name: str
    """token, lists, list, get, insert, patch or delete."""
    task_id: str
    query: dict
    body: dict


@dataclass
class Fault:
    name: str
    status: int
    reason: str | None
    after: int
    times: float
    carried_out: bool


class FakeGoogle:
    """The options are the points on which Google's behaviour is not established."""

    def __init__(self, enforces_etag=True, deleted_answer=404, cuts_long_text=False):
        self.enforces_etag = enforces_etag
        self.deleted_answer = deleted_answer
        """The status of any call on a deleted task. With 200 it answers as any other, with `deleted` set."""
        self.cuts_long_text = cuts_long_text
        self.titles = {LIST: "My Tasks", OTHER_LIST: "Work"}
        self.stored = {list_id: {} for list_id in self.titles}
        self.refresh_token = "refresh-1"
        self.access_tokens = set()
        self.calls = []
        self.faults = []
        self.before = lambda call: None
        """Runs ahead of each call, to make something happen in the middle of a sync."""
        self._consents = {}
        self._lagging = None
        self._numbers = count(1)
        self._lock = threading.RLock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.google = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def write_credentials(self, file, **changes):
        """As google_workspace_mcp writes them. A key that is set to None is left out."""
        record = {
            "token": "stale",
            "refresh_token": self.refresh_token,
            "token_uri": f"{self.url}/token",
            "client_id": "client",
            "client_secret": "hush",
            "scopes": ["openid", SCOPE],
            "expiry": "2020-01-01T00:00:00",
        } | changes
        assert record["token_uri"], "without its own token address, a test would call Google"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({key: value for key, value in record.items() if value is not None}, indent=2))
        return file

    # What a person does in Google's own apps.

    def consent(self, asked):
        """Allows what the query of a sign-in's address asks for, and gives the code that goes back."""
        self._consents[code := f"code-{next(self._numbers)}"] = asked
        return code

    def add(self, title, list_id=LIST, **fields):
        with self._lock:
            task = {"kind": "tasks#task", "id": f"task-{next(self._numbers)}", "status": "needsAction"}
            self.stored[list_id][task["id"]] = task
            return self.edit(task["id"], title=title, **fields)["id"]

    def edit(self, task_id, **fields):
        with self._lock:
            [task] = [tasks[task_id] for tasks in self.stored.values() if task_id in tasks]
            now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
            task |= {"updated": now, "etag": f'"{next(self._numbers)}"'} | fields
            if task["status"] == "completed":
                task["completed"] = task.get("completed") or now
            else:
                task |= {"completed": None, "hidden": None}
            if task.get("due"):
                task["due"] = f"{task['due'][:10]}T00:00:00.000Z"
            for name in [name for name, value in task.items() if not value and name != "title"]:
                del task[name]
            return task

    def complete(self, task_id, **fields):
        self.edit(task_id, status="completed", hidden=True, **fields)

    def delete(self, task_id):
        self.edit(task_id, deleted=True)

    def tasks(self, list_id=LIST):
        """Those that are not deleted, oldest first."""
        with self._lock:
            return [dict(task) for task in self.stored[list_id].values() if not task.get("deleted")]

    # What goes wrong.

    def fail(self, name, status, reason=None, *, after=0, times=1, carried_out=False):
        """Lets `after` such calls through, then fails `times` of them. With no reason the answer is a web page."""
        self.faults.append(Fault(name, status, reason, after, times, carried_out))

    def lose_reply(self, name, **when):
        self.fail(name, NO_REPLY, carried_out=True, **when)

    def lag(self, lagging=True):
        """Listings go on showing the tasks as they are now."""
        with self._lock:
            self._lagging = deepcopy(self.stored) if lagging else None

    def revoke(self):
        self.refresh_token = f"refresh-{next(self._numbers)}-again"
        self.access_tokens.clear()

    def sent(self, *names):
        return [call for call in self.calls if call.name in names]

    # The service.

    def answer(self, method, target, headers, data):
        url = urlsplit(target)
        match method, [unquote(part) for part in url.path.split("/")[1:]]:
            case "POST", ["token"]:
                name, list_id, task_id = "token", "", ""
            case "GET", ["tasks", "v1", "users", "@me", "lists"]:
                name, list_id, task_id = "lists", "", ""
            case "GET" | "POST", ["tasks", "v1", "lists", list_id, "tasks"]:
                name, task_id = "list" if method == "GET" else "insert", ""
            case "GET" | "PATCH" | "DELETE", ["tasks", "v1", "lists", list_id, "tasks", task_id]:
                name = method.lower()
            case _:
                return _error(404, None)
        body = dict(parse_qsl(data.decode())) if name == "token" else json.loads(data or "{}")
        call = Call(name, task_id, dict(parse_qsl(url.query)), body)
        self.before(call)
        with self._lock:
            self.calls.append(call)
            fault = self._fault(name)
            if not fault or fault.carried_out:
                reply = deepcopy(self._serve(call, LIST if list_id == "@default" else list_id, headers))
            return _error(fault.status, fault.reason) if fault else reply

    def _fault(self, name):
        for fault in self.faults:
            if fault.name == name and fault.times:
                fault.after -= 1
                if fault.after < 0:
                    fault.times -= 1
                    return fault
        return None

    def _serve(self, call, list_id, headers):
        if call.name == "token":
            return self._token(call.body, headers)
        if headers.get("Authorization", "").removeprefix("Bearer ") not in self.access_tokens:
            return _error(401, "authError")
        if call.name == "lists":
            return _page([{"id": key, "title": title} for key, title in self.titles.items()], call.query, 1_000, 1_000)
        if list_id not in self.stored:
            return _error(404, "notFound")
        if call.name == "list":
            tasks = reversed((self._lagging or self.stored)[list_id].values())
            return _page([task for task in tasks if self._shown(task, call.query)], call.query, 20, 100)
        fields = {name: value for name, value in call.body.items() if name in WRITABLE}
        for name, limit in LIMITS.items():
            if len(fields.get(name) or "") > limit:
                if not self.cuts_long_text:
                    return _error(400, "invalid")
                fields[name] = fields[name][:limit]
        if fields.get("due") and "T" not in fields["due"]:
            return _error(400, "invalid")
        if call.name == "insert":
            return 200, self.stored[list_id][self.add(fields.pop("title", ""), list_id, **fields)]
        if not (task := self.stored[list_id].get(call.task_id)):
            return _error(404, "notFound")
        if task.get("deleted") and self.deleted_answer != 200:
            return _error(self.deleted_answer, "notFound")
        if self.enforces_etag and headers.get("If-Match", task["etag"]) != task["etag"]:
            return _error(412, "conditionNotMet")
        if call.name == "delete":
            self.delete(task["id"])
            return 204, ""
        return 200, self.edit(task["id"], **fields) if call.name == "patch" else task

    def _token(self, form, headers):
        basic = b64decode(headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if (basic or f"{form['client_id']}:{form['client_secret']}") != "client:hush":
            return 401, {"error": "invalid_client", "error_description": "Unauthorized"}
        if form["grant_type"] == "authorization_code":
            return self._exchange(form)
        if form["refresh_token"] != self.refresh_token:
            return 400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}
        self.access_tokens.add(token := f"access-{next(self._numbers)}")
        return 200, {"access_token": token, "expires_in": 3_599, "scope": SCOPE, "token_type": "Bearer"}

    def _exchange(self, form):
        asked = self._consents.pop(form["code"], {})
        challenge = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        if (challenge, form["redirect_uri"]) != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return 400, {"error": "invalid_grant"}
        lasting = {"refresh_token": self.refresh_token} if asked.get("access_type") == "offline" else {}
        return 200, {"access_token": "first", "expires_in": 3_599, "scope": asked["scope"], **lasting}

    def _shown(self, task, query):
        since = query.get("updatedMin")
        if since and datetime.fromisoformat(task["updated"]) <= datetime.fromisoformat(since):
            return False
        flags = {"showCompleted": "true"} | query
        needs = {"completed": "showCompleted", "hidden": "showHidden", "deleted": "showDeleted"}
        return all(flags.get(flag) == "true" for name, flag in needs.items() if name in task)


def _page(items, query, usual, most):
    start = int(query.get("pageToken", 0))
    end = start + min(most, int(query.get("maxResults", usual)))
    page = {"items": items[start:end], "nextPageToken": end < len(items) and str(end)}
    return 200, {key: value for key, value in page.items() if value}


def _error(status, reason):
    if reason is None:
        return status, "<html>Something else answered.</html>"
    return status, {"error": {"code": status, "message": f"It is {reason}.", "errors": [{"reason": reason}]}}


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = self.server.google.answer(self.command, self.path, self.headers, data)
        if status == NO_REPLY:
            return
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(reply, str) else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass
