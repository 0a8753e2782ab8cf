"""Controls on a whole list."""

from paseo_ops.views.controls.control import Control, TargetType
from paseo_ops.views.controls.targets import NOTHING
from paseo_ops.views.inbox_view import GROUPS, InboxQuery

INBOX = TargetType[InboxQuery](
    lambda query: (query.project or "", query.search, *sorted(query.groups)),
    lambda fleet, project, search, *groups: InboxQuery(frozenset(groups).intersection(GROUPS), project or None, search),
)

MARK_ALL_AS_SEEN = Control("all-seen", "Mark all as seen", INBOX)
QUEUE_SEVERAL = Control(
    "queue-several", "Queue several", NOTHING, lambda fleet, _: fleet.daemon.connected and bool(fleet.todos)
)
