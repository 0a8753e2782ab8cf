from paseo_ops.publisher import Publisher


def test_a_topic_moves_on_only_when_its_value_changes_and_listeners_see_the_new_snapshot():
    fleets, heard = iter([(1, 1), (1, 2), (1, 2)]), []
    publisher = Publisher(lambda: next(fleets), lambda fleet: {"summary": fleet[0], "sample": fleet[1]})
    publisher.listeners.add(lambda: heard.append(publisher.latest.revisions))
    for _ in range(3):
        publisher.publish()
    assert heard == [
        {"fleet": 1, "summary": 1, "sample": 1},
        {"fleet": 2, "summary": 1, "sample": 2},
        {"fleet": 3, "summary": 1, "sample": 2},
    ]
