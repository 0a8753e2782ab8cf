from playwright.sync_api import expect

from paseo_ops.demo.repository import DemoRepository
from paseo_ops.todos.model import Launch, Queued, Todo
from paseo_ops.todos.store import TodoStore
from tests.support.launching import PRESET, stored


def test_an_unattended_todo_is_queued_elsewhere_and_a_held_one_is_confirmed(run, sim, visit, data, settings, tmp_path):
    (home := tmp_path / "user").mkdir(exist_ok=True)
    DemoRepository.create(home / "shop", {"README.md": "# Shop\n"})
    (notes := home / "notes").mkdir()
    settings(presets=(PRESET,))
    launch = Launch(preset=PRESET, directory=str(notes), prompt="Old")
    held = Todo(title="From Google", queued=Queued(launch=launch, by="Ada", edited=True, unconfirmed=True))
    TodoStore(data).add([held, Todo(title="Coupons", notes="@say Hm.", project=str(notes))])
    tab = visit(run(sim))
    expect(tab.row("The queue cannot move")).to_contain_text("changed in Google Tasks")

    tab.go("Todos")
    tab.act("Coupons", "Queue")
    worktree = tab.dialog.get_by_role("switch", name="In a new worktree")
    expect(worktree).not_to_be_checked()
    tab.dialog.get_by_label("Project directory").fill("~/shop")
    tab.page.keyboard.press("Enter")
    expect(worktree).to_be_checked()
    tab.dialog.get_by_text("Unattended", exact=True).click()
    expect(tab.dialog).to_contain_text("It never approves a request or merges.")
    expect(tab.dialog).to_contain_text("This permission mode can stop to ask.")
    tab.confirm("Queue 1 todo", "Queued 1 todo")
    expect(tab.row("Coupons")).to_contain_text("Waiting for you")
    expect(tab.row("Coupons")).to_contain_text("runs in shop")
    tab.row("Coupons").locator(".title").click()
    expect(tab.row("Run 1")).to_contain_text("The queue: Remind")

    tab.act("From Google", "Confirm the change")
    expect(tab.dialog).to_contain_text("Task: From Google")
    tab.confirm("Confirm", "Confirmed")
    expect(tab.row("From Google")).to_contain_text("Go ahead")
    assert stored(data, "Coupons").run.branch
