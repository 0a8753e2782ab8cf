import pytest

from paseo_ops.errors import Refusal
from paseo_ops.peers.model import MAX_PEERS, PeerAddress, parse_peers


def test_a_list_is_read_as_people_write_it():
    text = " http://se/sa+me==@Build:8501/ ,\nhttps://a%2Cb@c@ops.example, http://[::1]:8600,,http://[::1]:8600"
    peers = parse_peers(text)
    assert peers == [
        PeerAddress("http://build:8501", "se/sa+me=="),
        PeerAddress("https://ops.example", "a,b@c"),
        PeerAddress("http://[::1]:8600"),
    ]
    assert "se/sa" not in repr(peers)


@pytest.mark.parametrize(
    "entry",
    [
        "sesame@build:8501",
        "ftp://sesame@build",
        "http://build:sesame",
        "http://sesame@build:8501/ops",
        "http://sesame@",
        "http://sesame%0A@build",
        "http://sesame@[build",
    ],
)
def test_a_bad_entry_is_named_by_its_position_alone(entry):
    with pytest.raises(Refusal, match=r"^Entry 2 of PASEO_OPS_PEERS .* http://TOKEN@host:port") as raised:
        parse_peers(f"http://good:1,{entry}")
    assert "sesame" not in str(raised.value)


def test_half_a_token_is_never_taken_for_a_host():
    with pytest.raises(Refusal, match="write a comma as %2C"):
        parse_peers("http://open,sesame@build:8501")


def test_too_many_are_refused():
    with pytest.raises(Refusal, match=f"the limit is {MAX_PEERS}"):
        parse_peers(",".join(f"http://host{number}" for number in range(MAX_PEERS + 1)))
