from types import SimpleNamespace

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

from paseo_ops.ui import redraws

PLACES = {"branch": 0, "files": 1, "memory": 2}


def drawing(fragment):
    return ForwardMsg(
        delta={"fragment_id": fragment, "new_element": {}}, metadata={"delta_path": [0, PLACES[fragment]]}
    )


def sent_with_a_rerun_of(fragments):
    """Of a page whose run has ended with nothing sent yet. With None, the whole page reruns."""
    queue = ForwardMsgQueue()
    for message in (*map(drawing, PLACES), ForwardMsg(script_finished=ForwardMsg.FINISHED_SUCCESSFULLY)):
        queue.enqueue(message)
    AppSession._clear_queue(SimpleNamespace(_browser_queue=queue), fragments)
    for fragment in fragments or ():
        queue.enqueue(drawing(fragment))
    return [message.delta.fragment_id or "end" for message in queue.flush()]


def test_a_fragment_that_reruns_leaves_no_gap_in_a_page_that_is_still_on_its_way(monkeypatch):
    monkeypatch.setattr(AppSession, "_clear_queue", redraws._clear_queue)
    assert sent_with_a_rerun_of(["branch"]) == ["files", "memory", "end", "branch"], "If not, delete ui/redraws.py"

    redraws.keep_unsent()
    assert sent_with_a_rerun_of(["branch"]) == ["branch", "files", "memory", "end", "branch"]
    assert sent_with_a_rerun_of(None) == ["end"]
