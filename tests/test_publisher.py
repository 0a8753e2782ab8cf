from paseo_ops.publisher import Published, Publisher


def test_listeners_see_each_new_revision_and_trouble_makes_one_without_a_snapshot():
    fleets, heard = iter("ab"), []
    publisher = Publisher(lambda: next(fleets))
    publisher.listeners.add(lambda: heard.append(publisher.latest))
    publisher.publish()
    publisher.announce_trouble()
    publisher.publish()
    assert heard == [Published("a", 1), Published("a", 2), Published("b", 3)]
