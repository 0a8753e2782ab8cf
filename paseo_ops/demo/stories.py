"""What the demo's agents have said and done: scripts for `SimAgent`, with tool calls in the real providers' shapes."""

import json
import re

from paseo_ops.daemon.timeline import TOOL
from paseo_ops.daemon.wire import Json
from paseo_ops.demo.records import new_id


def say(text: str) -> str:
    return "@say " + text.strip().replace("\n", "\\n")


def think(text: str) -> str:
    return f"@item {json.dumps({'type': 'reasoning', 'text': text})}"


def call(name: str, detail: Json, status: str = "completed", call_id: str = "") -> str:
    item = {"type": TOOL, "callId": call_id or new_id(), "name": name, "status": status, "detail": detail}
    return f"@item {json.dumps(item)}"


def read(path: str, content: str) -> str:
    return call("Read", {"type": "read", "filePath": path, "content": content})


def edit(path: str, before: str, after: str) -> str:
    return call("Edit", {"type": "edit", "filePath": path, "oldString": before, "newString": after})


def run(command: str, output: str, exit_code: int = 0, seconds: float = 0) -> str:
    detail, call_id = {"type": "shell", "command": command}, new_id()
    ended = call(
        "Bash", {**detail, "output": output, "exitCode": exit_code}, "failed" if exit_code else "completed", call_id
    )
    return script(call("Bash", detail, "running", call_id), f"@sleep {seconds}", ended) if seconds else ended


def ask(**request: object) -> str:
    return f"@request {json.dumps(request)}"


def propose(plan: str) -> str:
    actions = [
        {"id": "dismiss", "label": "Dismiss", "behavior": "deny"},
        {"id": "implement", "label": "Implement", "behavior": "allow"},
    ]
    return ask(provider="codex", kind="plan", name="CodexPlanApproval", input={"plan": plan}, actions=actions)


def revised_plan(comments: str) -> str:
    plan = f"{INVOICE_PLAN}\n\n### From your comments\n\n{comments}"
    return script("@sleep 3", say("I have added your comments to the plan."), propose(plan))


def script(*steps: str) -> str:
    return "\n".join(steps)


DONE_LINE = "TODO-STATUS: DONE"
CHARGE = """\
def charge(order: Order, card: Card) -> Charge:
    response = gateway.post("/charges", amount=order.total, card=card.token)
    return Charge.create(order=order, reference=response["id"])"""
CHARGE_ONCE = """\
def charge(order: Order, card: Card) -> Charge:
    key = f"{order.id}:{order.revision}"
    if earlier := Charge.find(idempotency_key=key):
        return earlier
    response = gateway.post("/charges", amount=order.total, card=card.token, idempotency_key=key)
    return Charge.create(order=order, reference=response["id"], idempotency_key=key)"""

LEAD_PROMPT = """\
Rebuild the checkout as one page. **Nobody may be charged twice**, and it must work with a keyboard alone.
Split the work as you see fit."""
LEAD = script(
    think("The double charges are the urgent part. They are in the API, so that can start without the new form."),
    read("src/checkout/steps.ts", 'export const steps = ["basket", "address", "delivery", "payment", "review"]'),
    run("git log --oneline -2 -- src/checkout", "8c1f2aa Retry a charge that timed out\n41d09be Add the review step"),
    "@cost 4.12",
    say("""
## What I found

The five steps each post to the API, and `8c1f2aa` retries a charge that timed out **with no idempotency key**.
That explains all 14 double charges of last month.

| Part | Who | Waits for |
|---|---|---|
| Idempotent charges | an agent in `billing-api` | nothing |
| Payment form | an agent here | your word on the rollout |
| Browser tests | the form's own helper | the form |

I will review each part as it comes in.
"""),
)
WISH_LIST = script(
    read("src/basket/store.ts", "export const basket = createStore([])"),
    "@cost 0.71",
    call("Bash", {"type": "shell", "command": "npm run test:e2e -- wish-list"}, "running"),
)
ROLLOUT = {
    "header": "Rollout",
    "question": "How should the new checkout be rolled out?",
    "allowOther": True,
    "options": [
        {"label": "Behind a flag", "description": "5% of sessions first"},
        {"label": "All at once", "description": "With Thursday's release"},
    ],
}
FORM = script(
    call("Write", {"type": "write", "filePath": "src/checkout/card.ts", "content": "export const LONGEST_NUMBER = 19"}),
    run("npm test -- checkout", "Tests: 38 passed, 38 total"),
    "@cost 1.30",
    say("The form works from the keyboard, and its 38 tests pass. Only the switch from the old checkout is left."),
    ask(provider="claude", kind="question", name="AskUserQuestion", input={"questions": [ROLLOUT]}),
    "@sleep 3",
    say("Understood. The switch is in `src/flags.ts`."),
)
CHARGES = script(
    read("billing/charges.py", CHARGE),
    run("pytest tests/test_charges.py -k retry", "FAILED test_a_retry_charges_once - assert 2 == 1", exit_code=1),
    say("The new test shows the double charge. A key made of the order and its revision makes a retry harmless."),
    ask(
        provider="claude",
        kind="tool",
        name="Edit",
        input={
            "file_path": "billing/charges.py",
            "old_string": CHARGE,
            "new_string": CHARGE_ONCE,
            "replace_all": False,
        },
        detail={"type": "edit", "filePath": "billing/charges.py", "oldString": CHARGE, "newString": CHARGE_ONCE},
    ),
    "@sleep 2",
    "@cost 0.31",
    say("I have your answer, and will go on from there."),
)
MIGRATION = script(
    run("psql billing_dev -c 'SELECT count(*) FROM charges_old'", " count\n-------\n     0"),
    say("Every row has moved to `charges`, and `charges_old` is empty, so it can go."),
    "@ask psql billing_dev -c 'DROP TABLE charges_old'",
    "@sleep 5",
    say("The migration is applied."),
)
INVOICE_PLAN = """\
## Speed up the invoice list

The list takes **4.1 s** for our largest customer, nearly all of it in one sequential scan.

1. Add an index, without locking the table:
   ```sql
   CREATE INDEX CONCURRENTLY invoices_by_due ON invoices (customer_id, due DESC);
   ```
2. Page by the last `due` that was seen, and not by `OFFSET`.
3. Drop the view `invoice_totals`, which nothing reads any more.

| Customer | Invoices | Now | With the index |
|---|--:|--:|--:|
| Largest | 212,000 | 4.1 s | 18 ms |
| Median | 340 | 0.9 s | 3 ms |"""
INVOICES = script(
    run("psql billing_dev -f explain.sql", "Seq Scan on invoices (actual time=0.4..4093.2 rows=212000)"),
    say("I tried it on a copy of the table. Here is what I propose."),
    propose(INVOICE_PLAN),
)
RELEASE_NOTES = script(
    run("git log --oneline v2.3..", "8c1f2aa Retry a charge that timed out\n77be013 Suggest products while typing"),
    edit("CHANGELOG.md", "# Changelog", "# Changelog\n\n## 2.4\n\n- Search suggests products as you type."),
    "@cost 0.38",
    say("""
The notes for **2.4** are in `CHANGELOG.md`, in the form of https://keepachangelog.com.

- **New:** search suggestions, and a dark theme for settings
- **Fixed:** a charge that timed out is now retried

To publish them:

```bash
git tag -a v2.4 -m "Release 2.4" && git push origin v2.4
```
"""),
)
SIGN_IN = "export function signIn(user: User) {\n  store.save(token(user))\n}"
FLAKY_PROMPT = "The login test fails about once in twenty runs. Find out why, and prove your fix."
FLAKY_TEST = script(
    run("npm test -- login --repeat 40", "2 of 40 failed: expected 'Welcome', got 'Sign in'", exit_code=1),
    read("test/fixtures/session.ts", SIGN_IN),
    say("A race in the fixture: `store.save` returns a promise, and `signIn` does not wait for it."),
    edit(
        "test/fixtures/session.ts",
        SIGN_IN,
        SIGN_IN.replace("function", "async function").replace("store", "await store"),
    ),
    run("npm test -- login --repeat 400", "400 of 400 passed"),
    say("Fixed. It passed **400 runs of 400**, where it failed 2 of 40 before."),
)
LOOK_AROUND = run("git status --short --branch", "## main")
BRIEFING = say("""
I have read the code that this touches. My plan:

1. Write a failing test.
2. Make the smallest change that passes it.
3. Update the docs.

**One question:** must the old behaviour stay available behind a setting?
""")
HUNG_BUILD = script(
    say("The tests pass, so I will build the signed release."),
    call("Bash", {"type": "shell", "command": "./gradlew bundleRelease"}, "running"),
)
RETRIES = script(
    *(
        step
        for _ in range(7)
        for step in (
            run("npm run index", "Error: connect ECONNREFUSED 127.0.0.1:7700", exit_code=1),
            read("search.config.js", 'export default { host: "http://127.0.0.1:7700" }'),
        )
    )
)
CHORES = (
    (
        "Run the suite again.",
        script(run("npm test", "Tests: 214 passed", seconds=14), "@cost 0.06", say("All 214 tests pass.")),
    ),
    (
        "Check the edge cases.",
        script(
            say("I will start with an empty basket and an expired card."),
            run("npm test -- --coverage", "checkout/total.ts | 91% | 44, 58", seconds=22),
            "@cost 0.11",
            say("Two were missing: a coupon worth more than the basket, and a total of zero. Both have tests now."),
        ),
    ),
    ("Tidy up.", "@sleep 6\n@ask git clean -fd tests/output\n@sleep 8\n@cost 0.04\n@say Tidied."),
)


def improvise(prompt: str) -> str:
    """A believable turn for whatever a person sends."""
    if "change nothing" in prompt:
        return script(LOOK_AROUND, "@sleep 4", "@cost 0.08", BRIEFING)
    if "propose it again" in prompt:
        return revised_plan(prompt.partition("\n\n")[2])
    if "TODO" not in prompt:
        return script(LOOK_AROUND, "@sleep 6", "@cost 0.05", "@say Understood. That is done.")
    ticks = "".join(f"TODO-SUBTASK-DONE: {title}\\n" for title in re.findall(r"- \[ \] (.+)", prompt))
    tested = run("make test", "All tests pass.", seconds=8)
    report = f"@say The change is made and tested.\\n\\n{ticks}{DONE_LINE}"
    return script(tested, "@commit Do what was asked", "@cost 0.41", report)
