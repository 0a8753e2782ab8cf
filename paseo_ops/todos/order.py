"""The one order of todos, which the list and the queue share."""

from collections.abc import Iterable, Mapping, Sequence

from paseo_ops.todos.model import Todo


def sort_key(todo: Todo) -> tuple[float, float, str]:
    return todo.order, -todo.created_at.timestamp(), todo.id


def in_order(todos: Iterable[Todo]) -> list[Todo]:
    return sorted(todos, key=sort_key)


def at_the_end(todos: Mapping[str, Todo], new: Iterable[Todo]) -> list[Todo]:
    last = max([0, *(todo.order for todo in todos.values())])
    return [todo.replace(order=last + place) for place, todo in enumerate(new, 1)]


def move(todos: dict[str, Todo], todo_id: str, past: str | None) -> None:
    """Moves a todo to just beyond the todo `past`, whichever side that is on, or to the top for None."""
    ids = [todo.id for todo in in_order(todos.values())]
    place = ids.index(past) if past else 0
    ids.remove(todo_id)
    if not ids:
        return
    low = todos[ids[place - 1]].order if place else todos[ids[0]].order - 2
    high = todos[ids[place]].order if place < len(ids) else low + 2
    if low < (middle := (low + high) / 2) < high:
        todos[todo_id] = todos[todo_id].replace(order=middle)
    else:
        _number(todos, [*ids[:place], todo_id, *ids[place:]])


def arrange(todos: dict[str, Todo], ids: Sequence[str]) -> None:
    """Puts these todos in the order given, within the places that they hold between them."""
    if [todo.id for todo in in_order(todos[each] for each in ids)] == list(ids):
        return
    if len({todos[each].order for each in ids}) < len(ids):
        _number(todos, [todo.id for todo in in_order(todos.values())])
    for todo_id, order in zip(ids, sorted(todos[each].order for each in ids), strict=True):
        todos[todo_id] = todos[todo_id].replace(order=order)


def _number(todos: dict[str, Todo], ids: Sequence[str]) -> None:
    """Renumbers the todos. That rewrites all of them, so it is only for when there is no room between two."""
    for order, todo_id in enumerate(ids):
        todos[todo_id] = todos[todo_id].replace(order=float(order))
