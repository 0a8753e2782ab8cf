from paseo_ops.actions.runner import Actor

OPERATOR = Actor("Ada", "operator", "127.0.0.1")
VIEWER = Actor("Vic", "viewer", "127.0.0.2")


def do(services, action):
    """Runs an action that must succeed, and returns its message."""
    outcome = services.runner.run(OPERATOR, action)
    assert outcome.status == "done", outcome
    return outcome.message


def refusal(services, action):
    outcome = services.runner.run(OPERATOR, action)
    assert outcome.status == "refused", outcome
    return outcome.message
