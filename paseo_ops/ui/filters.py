"""What narrows a list. The URL holds each choice, so that a view can be shared, and the widgets follow it."""

from collections.abc import Iterable, Mapping

import streamlit as st

from paseo_ops.fleet.projects import project_names
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import session


def pressed_tiles() -> frozenset[str]:
    """By the names given to `filter_tile`. A link can hold any name."""
    return frozenset(filter(None, st.query_params.get("state", "").split(",")))


def toggle_tile(name: str) -> None:
    session.set_param("state", ",".join(sorted(pressed_tiles() ^ {name})))
    session.close_opened_row()


def pick(param: str, labels: Mapping[str, str], clears: Iterable[str] = ()) -> str | None:
    """A choice among the labels' keys, which must include the URL's. A new choice drops the parameters in `clears`."""
    current = st.query_params.get(param, "")
    options = {"": f"All {param}s", **dict(sorted(labels.items(), key=lambda pair: pair[1].casefold()))}
    key = f"{param}:{current}:{options[current]}"  # The browser knows a choice by its label, which can change.

    def picked() -> None:
        session.set_param(param, choice if (choice := st.session_state[key]) in options else current)
        for name in clears:
            session.set_param(name, None)
        session.count_move()

    place = list(options).index(current)
    st.selectbox(
        param.title(), options, place, options.__getitem__, key, on_change=picked, label_visibility="collapsed"
    )
    return current or None


def pick_project(fleet: Fleet, projects: Iterable[str], clears: Iterable[str] = ()) -> str | None:
    """Among these projects, as `fleet.projects` gives them."""
    return pick("project", project_names(fleet, {*projects, st.query_params.get("project", "")}), clears)
