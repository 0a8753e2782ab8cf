"""Controls on Settings."""

from paseo_ops.views.controls.control import Control
from paseo_ops.views.controls.targets import PRESET

EDIT_PRESET = Control("edit-preset", "Edit", PRESET)
DELETE_PRESET = Control("delete-preset", "Delete", PRESET)
