import multiprocessing

import pytest


@pytest.fixture
def fork(cleanup):
    """Runs `work(send)` in a process that can be killed or limited. Returns it and the pipe that `send` feeds."""

    def start(work):
        # Forked, because a new interpreter for each of many kills would take half a second.
        context = multiprocessing.get_context("fork")
        pipe, sending = context.Pipe(duplex=False)
        process = context.Process(target=work, args=[sending.send])
        process.start()
        sending.close()
        for undo in (pipe.close, process.join, process.kill):
            cleanup.callback(undo)
        return process, pipe

    return start


@pytest.fixture
def in_child(fork):
    """Runs `work`, assertions and all, in a process of its own."""

    def run(work):
        process, _ = fork(lambda send: work())
        process.join(20)
        assert process.exitcode == 0

    return run
