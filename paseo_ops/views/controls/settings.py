"""Controls on Settings."""

from paseo_ops.views.controls.control import Confirmation, Control
from paseo_ops.views.controls.targets import KEY, NOTHING, PRESET

EDIT_PRESET = Control("edit-preset", "Edit", PRESET)
DELETE_PRESET = Control(
    "delete-preset",
    "Delete",
    PRESET,
    confirmation=Confirmation("Todos that are already launched or queued with it are not affected."),
    dangerous=True,
)
FIRST_PRESET = Control("first-preset", "Use", KEY)
PAUSE_QUEUE = Control(
    "pause-queue",
    "Pause the queue",
    NOTHING,
    lambda fleet, _: not fleet.settings.queue_paused,
    withdrawn="The queue is already paused.",
)
RESUME_QUEUE = Control(
    "resume-queue",
    "Resume the queue",
    NOTHING,
    lambda fleet, _: fleet.settings.queue_paused,
    withdrawn="The queue is already running.",
)
SYNC_NOW = Control("sync", "Sync now", NOTHING, lambda fleet, _: fleet.settings.google_enabled)
RESTORE_FILE = Control("restore-file", "Restore the last good copy", KEY)
