"""Why a turn failed, from each provider's words."""

import json
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from paseo_ops.turns.model import Cause
from paseo_ops.words import strip_ansi

MAX_ERROR = 2_000
_DISABLED = (
    r"disabled organization|(organization|account|usage allocation) (has been disabled|is on hold)"
    r"|does not have access to Claude"
)
_UNPAID = r"can.t use your Claude subscription"
_STATUS = r"(?:(?:status(?:.?code)?|HTTP(?:/[\d.]+)?|error(?: code)?|\"code\")[\s:=\"]+|\s\()({0})\b|\b({0}) status"
"""Matches an HTTP status that the text names as one. Bare digits can be a port, a line or a process."""
_WORDINGS = {
    Cause.NO_CREDIT: r"credit balance|insufficient.(quota|credit|balance|funds)|out of (credit|extra usage)"
    rf"|payment required|{_UNPAID}|{_STATUS.format(402)}",
    Cause.BAD_KEY: r"(invalid|incorrect|missing).{0,12}api.?key|authenticat|unauthorized|/login|oauth"
    rf"|{_DISABLED}|{_STATUS.format(401)}",
    Cause.OVERLOADED: rf"overloaded|service unavailable|{_STATUS.format('503|529')}",
    Cause.LIMIT: r"(rate|usage|session|weekly|hour).limit|hit your .{0,30}limit|too many requests|(?<!disk )quota"
    rf"|{_STATUS.format(429)}",
}
_CLAUDE_ERROR = re.compile(
    r"API Error\b|Credit balance is too low|Invalid API key|Not logged in|Failed to authenticate|OAuth token"
    r"|You.ve (hit|reached) your .{0,30}limit|You.re out of extra usage|(Claude (AI )?usage|[\w-]+) limit reached"
    r"|Prompt is too long|Request timed out|There.s an issue with the selected model"
    rf"|.{{0,40}}({_DISABLED}|{_UNPAID})"
)
_CLAUDE_IDLES = "No response requested."
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_RESETS_AT = re.compile(
    rf"resets?(?: at| on)? (?:(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?),? (?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m) \((?P<zone>[\w/+-]+)\)",
    re.IGNORECASE,
)
_TRY_AGAIN_AT = re.compile(
    rf"try again at (?:(?P<month>{'|'.join(_MONTHS)}) (?P<day>\d\d?)\w\w, (?P<year>\d{{4}}) )?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d) (?P<half>[ap]m)",
    re.IGNORECASE,
)
_RESETS_IN = re.compile(r"(?:try again|resets?) in ((?:\d{1,5}(?:\.\d+)? ?[dhms][a-z]*,? ?(?:and )?)+)", re.IGNORECASE)
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1, "ms": 0.001}


class Failure(NamedTuple):
    error: str
    cause: Cause
    resets_at: datetime | None


def failure(error: str, at: datetime) -> Failure:
    text = _readable(error).strip()[:MAX_ERROR] or "The turn failed"
    cause = next((cause for cause, words in _WORDINGS.items() if re.search(words, text, re.IGNORECASE)), Cause.OTHER)
    return Failure(text, cause, _reset_time(text, at))


def is_claude_error(message: str, message_id: str | None, model_was_silent: bool) -> bool:
    """Claude Code completes a turn whose API call failed, and gives the error as a reply of its own making.

    What the model wrote has the API's id, `msg_…`, so a reply that talks about an error is never taken for one. Claude
    Code's own have a bare UUID, but so do a slash command's output and the replies of some gateways. So it takes a
    known wording too, or else a prompt for which the model wrote nothing.
    """
    if (message_id and not _UUID.fullmatch(message_id)) or message == _CLAUDE_IDLES:
        return False
    return model_was_silent or (len(message) <= MAX_ERROR and _CLAUDE_ERROR.match(message) is not None)


def _readable(error: str) -> str:
    """An error as plain text. OpenCode's is JSON with the response's headers, and Codex's can end in a coloured log."""
    with suppress(ValueError, RecursionError):
        match json.loads(error):
            case {"data": {"message": str(message), "statusCode": int(status)}}:
                return f"{message} ({status})"
            case {"data": {"message": str(message)}}:
                return message
    return strip_ansi(error)


def _reset_time(text: str, at: datetime) -> datetime | None:
    if stamp := re.search(r"limit reached\|(\d{10})\b", text):
        return datetime.fromtimestamp(int(stamp[1]), UTC)
    if span := _RESETS_IN.search(text):
        parts = re.findall(r"([\d.]+) ?(ms|[dhms])", span[1].lower())
        with suppress(OverflowError):
            return at + timedelta(seconds=sum(float(count) * _SECONDS[unit] for count, unit in parts))
    if named := _RESETS_AT.search(text):
        with suppress(ValueError, KeyError, OSError):  # No such date or zone.
            return _next_time(named, at.astimezone(ZoneInfo(named["zone"]))).astimezone(UTC)
    if named := _TRY_AGAIN_AT.search(text):
        with suppress(ValueError, OverflowError):
            return _host_time(named, at)
    return None


def _time_of_day(named: re.Match[str]) -> time:
    return time(int(named["hour"]) % 12 + 12 * (named["half"].lower() == "pm"), int(named["minute"] or 0))


def _host_time(named: re.Match[str], at: datetime) -> datetime:
    """Codex names a time in its host's zone, with no date if it is today, and with its seconds cut off."""
    day = at.astimezone().date()
    if named["month"]:
        day = date(int(named["year"]), _MONTHS.index(named["month"].lower()) + 1, int(named["day"]))
    moment = datetime.combine(day, _time_of_day(named)).astimezone(UTC)
    return moment if moment > at else moment + timedelta(minutes=1)


def _next_time(named: re.Match[str], now: datetime) -> datetime:
    moment = datetime.combine(now.date(), _time_of_day(named), now.tzinfo)
    if not named["month"]:
        return moment if moment > now else moment + timedelta(days=1)
    month = _MONTHS.index(named["month"].lower()) + 1
    return moment.replace(year=now.year + (month < now.month), month=month, day=int(named["day"]))
