"""Writes the PASEO_HOME of a throwaway daemon, whose providers need no account and no network.

python -m tests.scripted.home FOLDER [PORT]
"""

import json
import sys
from pathlib import Path

MODEL_PORT = 18769
MODEL = f"http://127.0.0.1:{MODEL_PORT}"
KEY = "made-up"
OPENCODE = {
    "enabled_providers": ["anthropic"],
    "provider": {"anthropic": {"options": {"baseURL": f"{MODEL}/v1", "apiKey": KEY}}},
    "permission": {"bash": "ask", "edit": "ask"},
}


def providers(home):
    scripted = {
        "extends": "acp",
        "label": "Scripted",
        "command": ["python3", str(Path(__file__).with_name("agent.py").resolve())],
        "env": {"SCRIPTED_AGENT_HOME": str(home / "scripted")},
    }
    claude = {
        "ANTHROPIC_BASE_URL": MODEL,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }
    # Paseo points Codex at another address only in a profile.
    codex = {
        "extends": "codex",
        "label": "Codex",
        "env": {"OPENAI_BASE_URL": MODEL, "OPENAI_API_KEY": KEY},
        "models": [{"id": "scripted", "label": "Scripted", "isDefault": True}],
    }
    opencode = {f"OPENCODE_DISABLE_{what}": "1" for what in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}
    return {
        **{name: {"enabled": False} for name in ("codex", "copilot", "pi", "omp")},
        "scripted": scripted,
        "claude": {"env": claude},
        "offline-codex": codex,
        "opencode": {"env": {**opencode, "OPENCODE_CONFIG_CONTENT": json.dumps(OPENCODE)}},
    }


def write(home, port):
    config = {
        "version": 1,
        "daemon": {"listen": f"127.0.0.1:{port}", "relay": {"enabled": False}},
        "features": {"dictation": {"enabled": False}, "voiceMode": {"enabled": False}},
        "agents": {"providers": providers(home)},
    }
    home.mkdir(parents=True, exist_ok=True)
    with (home / "config.json").open("x") as file:
        json.dump(config, file, indent=2)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    try:
        write(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) == 3 else 18767)
    except FileExistsError:
        sys.exit(f"{sys.argv[1]} already has a config.json. Name a new folder.")
