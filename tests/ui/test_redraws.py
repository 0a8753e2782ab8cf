from types import SimpleNamespace

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

from paseo_ops.ui import redraws


def sent_after_a_rerun_of(fragments):
    """Of a page whose run has ended with nothing sent yet."""
    queue = ForwardMsgQueue()
    for place, fragment in enumerate(("branch", "files", "memory")):
        drawing = {"fragment_id": fragment, "add_block": {}}
        queue.enqueue(ForwardMsg(delta=drawing, metadata={"delta_path": [0, place]}))
    AppSession._clear_queue(SimpleNamespace(_browser_queue=queue), fragments)
    return [message.delta.fragment_id for message in queue.flush()]


def test_a_fragment_that_reruns_leaves_no_gap_in_a_page_that_is_still_on_its_way(monkeypatch):
    monkeypatch.setattr(AppSession, "_clear_queue", redraws._clear_queue)
    assert sent_after_a_rerun_of(["branch", "memory"]) == ["files"], "Streamlit has mended this: delete ui/redraws.py"

    redraws.keep_unsent()
    assert sent_after_a_rerun_of(["branch", "memory"]) == ["branch", "files", "memory"]
    assert sent_after_a_rerun_of(None) == []
