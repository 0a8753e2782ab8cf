"""Dialogs that change presets."""

import streamlit as st

from paseo_ops.storage.settings import Preset
from paseo_ops.ui import pickers
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.session import services


@dialog("Preset", "medium")
def edit(opening: Opening, preset: Preset | None) -> None:
    fields = pickers.preset(opening.once("catalog", pickers.catalog), preset, opening.key("preset"))
    opening.confirm("Save", lambda: services().settings_actions.save_preset(fields), not fields["provider"])


@dialog("Delete preset")
def delete(opening: Opening, preset: Preset) -> None:
    st.text(preset.label)
    st.write("Todos that are already launched or queued with it are not affected.")
    opening.confirm("Delete", lambda: services().settings_actions.delete_preset(preset))
