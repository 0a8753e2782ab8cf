from paseo_ops.ui.text import escape_markdown

GAP = "\N{ZERO WIDTH SPACE}"


def test_links_and_arrows_are_broken_up_and_a_sentence_is_not():
    assert escape_markdown("www.example.com -> a").replace("\\", "") == f"www{GAP}.example{GAP}.com {GAP}-{GAP}> a"
    assert escape_markdown("No, it's gone.") == "No\\, it\\'s gone\\."
