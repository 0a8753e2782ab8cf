"""The form of an agent's question."""

import streamlit as st

from paseo_ops.daemon.permission import Question
from paseo_ops.ui.text import plain
from paseo_ops.words import unmasked


def pick(question: Question, key: str) -> list[str]:
    """The labels of the options that are chosen."""
    st.text(unmasked(question.question))
    options = question.options
    if question.multi_select:
        texts = [" – ".join(filter(None, (each.label, each.description))) for each in options]
        ticks = [st.checkbox(_label(text), key=f"{key}_{place}") for place, text in enumerate(texts)]
        return [option.label for option, ticked in zip(options, ticks, strict=True) if ticked]
    if not options:
        return []
    place = st.radio(
        _label(question.header),
        range(len(options)),
        index=None,
        format_func=lambda place: _label(options[place].label),
        captions=[_label(each.description or "") for each in options],
        key=key,
        label_visibility="collapsed",
    )
    return [] if place is None else [options[place].label]


def own_words(question: Question, key: str) -> list[str]:
    """They are sent after whatever options are chosen."""
    if not question.takes_text:
        return []
    typed = st.text_input(f"{_label(question.header)}: in your own words", key=f"{key}_text").strip()
    return [typed] if typed else []


def _label(text: str) -> str:
    return plain(unmasked(text))
